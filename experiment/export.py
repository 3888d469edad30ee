"""A model folder in the formats of the Moses decoder."""

from pathlib import Path

from targman.errors import UserError
from targman.experiment.model import Manifest
from targman.experiment.system import ENGINE
from targman.moses.writer import export_model
from targman.smt.model import load_model


def export_to_moses(model: Path, output: Path) -> Path:
    """Write a model of the embedded engine into the new folder `output`, and return its ini."""
    engine = Manifest.read(model).recipe["engine"]
    if engine != "smt":
        hint = (
            f"its moses.ini is under {model / ENGINE}" if engine == "moses" else "it has no tables"
        )
        raise UserError(f"{model}: a model of the {engine} engine needs no export; {hint}")
    return export_model(load_model(model / ENGINE), output)
