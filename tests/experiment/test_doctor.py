import json

import moses_standins as standins


def test_doctor_says_what_is_usable_and_how_to_get_the_rest(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("MOSES_HOME", str(tmp_path / "moses"))
    monkeypatch.delenv("MOSES_TOOLS", raising=False)
    monkeypatch.setenv("TARGMAN_FAIRSEQ", str(tmp_path / "fairseq"))
    monkeypatch.setenv("PATH", str(tmp_path))
    result = cli("doctor")
    lines = {line[:18].strip(): line[18:].split(None, 1) for line in result.stdout.splitlines()}
    assert result.exit_code == 0 and lines["engine smt"][0] == "yes"
    for name, mend in ("engine moses", "make docker"), ("engine fairseq", "make fairseq"):
        assert lines[name][0] == "no" and mend in lines[name][1]

    standins.install(tmp_path / "moses", tmp_path, tools=standins.MGIZA)
    findings = {found["name"]: found for found in json.loads(cli("doctor", "--json").stdout)}
    assert findings["engine moses"]["usable"]
    assert findings["engine moses"]["detail"].endswith("with MGIZA")
    assert "tesseract-ocr-syr" in findings["OCR of Syriac"]["detail"]
