"""Stand-ins for Moses' programs. They are not Moses.

Each refuses arguments that the real program would refuse or mishandle, and answers with files that
real Moses made from one French-English corpus. `install` lays them out as a Moses installation, in
which this file runs under each program's name.

STANDIN_FAULT=NAME:FAULT makes a program fail as the real one can; the fault `any-corpus` only
lets train-model.perl give the same answers for other text. Calls are listed in calls.txt.
"""

import argparse
import gzip
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

SCRIPTS = {
    "clean-corpus-n.perl": "scripts/training",
    "train-model.perl": "scripts/training",
    "mert-moses.pl": "scripts/training",
    "OSM-Train.perl": "scripts/OSM",
    "multi-bleu.perl": "scripts/generic",
}
BINARIES = [
    *["moses", "lmplz", "build_binary", "symal", "extract", "score", "consolidate"],
    *["lexical-reordering-score", "generateSequences", "extractor", "mert", "pro", "kbmira"],
    "evaluator",
]
GIZA = ["GIZA++", "snt2cooc.out", "mkcls"]
MGIZA = ["mgiza", "snt2cooc", "mkcls", "merge_alignment.py"]
REORDERING_TABLE = "reordering-table.wbe-msd-bidirectional-fe.gz"
TUNED_LM_WEIGHT = "0.4375"


def install(home, truth, tools=(*GIZA, *MGIZA), real=()):
    """Make `home` a Moses installation. `real` programs take the place of their stand-ins."""
    places = dict.fromkeys(BINARIES, "bin") | SCRIPTS | dict.fromkeys(tools, "tools")
    start = [sys.executable, "-IS", __file__, str(home), str(truth)]
    for name, folder in places.items():
        path = home / folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f'#!/bin/sh\nexec {shlex.join([*start, name])} "$@"\n')
        path.chmod(0o755)
    for program in real:
        (home / "bin" / program.name).unlink()
        (home / "bin" / program.name).symlink_to(program)


def calls(home):
    """The stand-ins called so far, each as a list of its name and arguments."""
    path = home / "calls.txt"
    return [shlex.split(line) for line in path.read_text().splitlines()] if path.exists() else []


def need(condition, message):
    if not condition:
        sys.exit(f"ERROR: {message}")


def shell_path(text):
    """A path that a script pastes into a shell line, and uses from another folder."""
    need(re.fullmatch(r"/[^\s'\"$&;,:()*<>|]+", text), f"sh: cannot take the path {text}")
    return Path(text)


def existing(text):
    need(shell_path(text).exists(), f"{text} not found")
    return Path(text)


def lines(path):
    return Path(path).read_text(encoding="utf-8").split("\n")[:-1]


def parse(arguments, *positional, **options):
    """Options are given as name=type, (type, default) or bool, and take one dash or two."""
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for name, kind in positional:
        parser.add_argument(name, type=kind)
    for name, kind in options.items():
        flags = [dashes + name.replace("_", "-") for dashes in ("-", "--")]
        if kind is bool:
            parser.add_argument(*flags, action="store_true")
        elif isinstance(kind, tuple):
            parser.add_argument(*flags, type=kind[0], default=kind[1])
        else:
            parser.add_argument(*flags, type=kind, required=True)
    return parser.parse_args(arguments)


def clean_corpus(arguments):
    need(len(arguments) == 6, "syntax: corpus l1 l2 clean-corpus min max")
    stem, first, second, out, low, high = arguments
    kept = []
    for pair in zip(lines(f"{stem}.{first}"), lines(f"{stem}.{second}"), strict=True):
        need(not re.search(r"[|<>\[\]]", "".join(pair)), "unescaped text would be damaged")
        short, long = sorted(len(side.split()) for side in pair)
        if int(low) <= short and long <= int(high) and long <= 9 * short:
            kept.append(pair)
    for side, suffix in enumerate((first, second)):
        Path(f"{out}.{suffix}").write_text("".join(f"{p[side]}\n" for p in kept), "utf-8")


def lmplz(arguments):
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("-o", "--order", type=int, required=True)
    parser.add_argument("--text", type=existing, required=True)
    parser.add_argument("--arpa", type=Path, required=True)
    parser.add_argument("--prune", nargs="+", default=[])
    parser.add_argument("--discount_fallback", action="store_true")
    parser.add_argument("-S", required=True)  # the default reserves 80% of the machine's memory
    parser.add_argument("-T")
    options = parser.parse_args(arguments)
    need(len(options.prune) <= options.order, "pruning thresholds past the model's order")
    need(options.discount_fallback, "Could not calculate Kneser-Ney discounts")
    model = (TRUTH / "lm.arpa.en").read_bytes()
    options.arpa.write_bytes(model[:5000] if FAULT == "truncated" else model)


def build_binary(arguments):
    options = parse(arguments, ("arpa", existing), ("binary", Path))
    options.binary.write_bytes(b"mmap lm")


def train_model(arguments):
    options = parse(
        arguments,
        root_dir=shell_path,
        corpus=shell_path,
        f=str,
        e=str,
        first_step=(int, 1),
        last_step=(int, 9),
        external_bin_dir=existing,
        alignment=(str, "grow-diag-final"),
        alignment_file=(shell_path, None),
        reordering=(str, "distance"),
        lm=(str, ""),
        osm_model=(existing, None),
        max_phrase_length=(int, 7),
        cores=(int, 1),
        final_alignment_model=(str, "4"),
        mgiza=bool,
        mgiza_cpus=(int, 4),
        parallel=bool,
    )
    sources, targets = (lines(f"{options.corpus}.{side}") for side in (options.f, options.e))
    expected = [lines(TRUTH / f"train-data-clean.{side}") for side in ("fr", "en")]
    need(FAULT == "any-corpus" or [sources, targets] == expected, "not the corpus that Moses had")
    need(not any(options.root_dir.glob("*")), "old files would be reused")
    model = options.root_dir / "model"
    model.mkdir(parents=True)
    alignment = Path(f"{options.alignment_file or model / 'aligned'}.{options.alignment}")
    if options.first_step <= 3:
        align(options, alignment, len(sources))
    if options.last_step == 9:
        existing(str(alignment))
        write_tables(options, model)


def align(options, alignment, count):
    for name in MGIZA if options.mgiza else GIZA:
        need((options.external_bin_dir / name).exists(), f"Cannot find {name}")
    need(options.final_alignment_model in ("4", "hmm"), "no such alignment model")
    links = b"".join((TRUTH / f"aligned.{options.alignment}").open("rb").readlines()[:count])
    if FAULT == "unaligned":
        print("ERROR: Execution of: GIZA++\n  died with signal 11, without coredump")
    alignment.write_bytes(links[:1000] if FAULT == "unaligned" else links)


def write_tables(options, model):
    need(options.reordering == "msd-bidirectional-fe", "no such reordering table")
    factor, order, path, kind = options.lm.split(":")
    need((factor, kind) == ("0", "8"), "only KenLM is compiled in")
    for name in ("phrase-table.gz", REORDERING_TABLE):
        table = (TRUTH / name).read_bytes()
        (model / name).write_bytes(table[:9999] if FAULT == "truncated" else table)
    ini = re.sub(r"path=\S+/model/", f"path={model}/", (TRUTH / "moses.ini").read_text())
    ini = re.sub(r"path=\S+ order=3", f"path={existing(path)} order={order}", ini)
    if options.osm_model:
        feature = f"OpSequenceModel name=OpSequenceModel0 num-features=5 path={options.osm_model} "
        ini = ini.replace("\nDistortion\n", f"\n{feature}\nDistortion\n")
        ini = ini.replace("\nLM0=", "\nOpSequenceModel0= 0.08 -0.02 0.02 -0.001 0.03\nLM0=")
    (model / "moses.ini").write_text(ini)


def osm_train(arguments):
    """Like the real script, it hands CMD to a shell and ignores every failure."""
    files = dict.fromkeys(["corpus_f", "corpus_e", "alignment", "moses_src_dir"], existing)
    options = parse(arguments, **files, out_dir=shell_path, order=(int, 5), lmplz=str)
    need(" -T" not in options.lmplz, "option '--temp_prefix' cannot be specified more than once")
    out = options.out_dir
    inputs = map(lines, (options.corpus_f, options.corpus_e, options.alignment))
    with (out / "opCorpus").open("w", encoding="utf-8") as corpus:
        for source, target, links in zip(*inputs, strict=True):  # simplified: a link each
            pairs = [map(int, link.split("-")) for link in links.split()]
            f, e = source.split(), target.split()
            print(*(f"_TRANS_{e[j]}_TO_{f[i]}" for i, j in pairs), file=corpus)
    if FAULT == "silent":
        return print("sh: 1: lmplz: not found")
    arpa = out / "operationLM"
    estimate = f"--order {options.order} --text {out}/opCorpus --arpa {arpa} --prune 0 0 1"
    subprocess.run(f"{options.lmplz} {estimate}", shell=True)
    return subprocess.run([options.moses_src_dir / "bin/build_binary", arpa, f"{arpa}.bin"])


def mert_moses(arguments):
    options = parse(
        arguments,
        *[("source", existing), ("stem", shell_path), ("decoder", existing), ("ini", existing)],
        **dict.fromkeys(["predictable_seeds", "batch_mira", "return_best_dev", "continue"], bool),
        working_dir=shell_path,
        mertdir=existing,
        nbest=(int, 100),
        maximum_iterations=(int, 25),
        threads=(int, 0),
        decoder_flags=(str, ""),
    )
    shell_path(str(options.working_dir.resolve()))  # the filtering script asks `pwd`
    references = [options.stem] if options.stem.exists() else []
    references = references or sorted(options.stem.parent.glob(f"{options.stem.name}[0-9]"))
    need(references, "Reference translations not found")
    need({len(lines(path)) for path in references} == {len(lines(options.source))}, "ragged")
    finished = options.working_dir / "finished_step.txt"
    need(finished.exists() == getattr(options, "continue"), "finished_step.txt")
    print("(1) BEST at 1: 0.1 0.2 => 0.304339 at noon")
    finished.write_text("1\n")
    need(FAULT != "interrupted", "Failed to run 'mert'")
    weight = "nan" if FAULT == "nan" else TUNED_LM_WEIGHT
    ini = options.ini.read_text().replace("LM0= 0.5", f"LM0= {weight}")
    flags = re.sub(r"-(\w+) (\w+) ?", r"[\1]\n\2\n", options.decoder_flags)
    (options.working_dir / "moses.ini").write_text(f"# MERT optimized configuration\n{flags}{ini}")


def moses(arguments):
    """Word for word, by the phrase table's likeliest one-word entry."""
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("-f", type=Path, required=True)
    parser.add_argument("-threads", type=int)
    parser.add_argument("-v", type=int)
    parser.add_argument("-xml-input", choices=["exclusive", "inclusive"])
    parser.add_argument("-n-best-list", nargs=3)
    parser.add_argument("-print-alignment-info-in-n-best", choices=["true", "false"])
    options = parser.parse_args(arguments)
    paths = re.findall(r"path=(\S+)", options.f.read_text())
    for path in paths:
        need(Path(path).is_file(), f"File {path} does not exist")
    entries = {}
    with gzip.open(paths[0], "rt", encoding="utf-8") as table:
        for source, target, scores, *_ in (line.split(" ||| ") for line in table):
            if " " not in source + target:
                entries.setdefault(source, []).append((-float(scores.split()[2]), target))
    for number, line in enumerate(sys.stdin):
        need(FAULT != "crash", "Exception: std::bad_alloc")
        choices = []
        for forced, word in re.findall(r'<term translation="(.*?)">.*?</term>|(\S+)', line):
            need(options.xml_input or not forced, "XML would be taken for words")
            need(not re.search(r"[|<>\[\]]", word), f"{word} is syntax")
            choices.append([(0, forced)] if forced else sorted(entries.get(word, [(0, word)])))
        print(*answer(number, choices, options), sep="\n", flush=True)


def answer(number, choices, options):
    *words, last = [[word for _, word in choice] for choice in choices]
    start = "".join(f"{choice[0]} " for choice in words)
    if not options.n_best_list:
        return [f"{start}{last[0]} "]
    place, size, distinct = options.n_best_list
    need((place, distinct) == ("-", "distinct"), "wrong format for switch -n-best-list")
    links = "".join(f"{index}-{index} " for index in range(len(choices)))
    links = f" ||| {links}" if options.print_alignment_info_in_n_best == "true" else ""
    return [
        f"{number} ||| {start}{word}  ||| LM0= -9 ||| {-1.5 - rank}{links}"
        for rank, word in enumerate(last[: int(size)])
    ]


def multi_bleu(arguments):
    """Prints, in BLEU's place, the percentage of lines that equal a reference."""
    (stem,) = arguments
    output = sys.stdin.read()
    need(output.endswith("\n"), "the last byte would be dropped")
    references = zip(*map(lines, Path(stem).parent.glob(f"{Path(stem).name}[0-9]")), strict=True)
    same = [line in row for line, row in zip(output.splitlines(), references, strict=True)]
    print(f"BLEU = {100 * sum(same) / len(same):.2f}, 0/0/0/0 (BP=1.000, ratio=1.000)")


if __name__ == "__main__":
    HOME, TRUTH, NAME = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3]
    FAULT = os.environ.get("STANDIN_FAULT", "").removeprefix(f"{NAME}:")
    sys.stdin.reconfigure(encoding="utf-8")
    sys.stdout.reconfigure(encoding="utf-8")
    with (HOME / "calls.txt").open("a") as log:
        print(shlex.join(sys.argv[3:]), file=log)
    {
        "clean-corpus-n.perl": clean_corpus,
        "lmplz": lmplz,
        "build_binary": build_binary,
        "train-model.perl": train_model,
        "OSM-Train.perl": osm_train,
        "mert-moses.pl": mert_moses,
        "moses": moses,
        "multi-bleu.perl": multi_bleu,
    }[NAME](sys.argv[4:])
