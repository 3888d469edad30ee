# Thin targets over the command line. Each installs what it needs first.

ROOT := $(dir $(lastword $(MAKEFILE_LIST)))
VENV ?= $(patsubst ./%,%,$(ROOT).venv)
BASE_PYTHON ?= python3
PYTHON = "$(VENV)/bin/python"
TARGMAN = "$(VENV)/bin/targman"

PAIR ?= en-syr
WORK ?= $(or $(TARGMAN_WORK),work)
# Taken when there is no NVIDIA card and pip can find it: a CUDA build is several GB.
CPU_TORCH ?= torch==2.13.0+cpu

ifneq ($(wildcard $(ROOT)../shared/sources),)
export TARGMAN_SOURCES ?= $(realpath $(ROOT)../shared/sources)
endif

OPTIONS = --work "$(WORK)" $(if $(ENGINE),--engine $(ENGINE)) $(ARGS)
RUN_OPTIONS = --pair $(PAIR) $(if $(SPLIT),--split $(SPLIT)) $(OPTIONS)
# The folder of the split that SPLIT names, or else of the pair's own.
SPLIT_FOLDER = $$($(TARGMAN) -q run model1 --pair $(PAIR) $(if $(SPLIT),--split $(SPLIT)) \
	--work "$(WORK)" --until splits)/..

.DEFAULT_GOAL := help
include $(ROOT)docker/toolkits.mk
-include $(ROOT)eval/metrics.mk

# What a target needs when its recipe is phrase-based, and when it is neural.
PHRASE_TOOLS = install $(if $(filter nmt fairseq,$(ENGINE)),install-nmt) $(ENGINE_TOOLS)
NEURAL_TOOLS = install $(if $(filter smt moses,$(ENGINE)),,install-nmt) $(ENGINE_TOOLS)

# $(call has,MODULES) succeeds if they are all installed; $(call extra,EXTRAS,MODULES) sees to it.
has = test -n "$(TARGMAN_INSTALLED)" || $(PYTHON) -c \
	'import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, sys.argv[1:])))' $(1)
extra = $(call has,$(2)) || $(PYTHON) -m pip install --quiet --editable "$(ROOT).[$(1)]"

MODELS = model1 model2 model3 model4 model5 model6
.PHONY: help install install-torch install-nmt install-dev install-checks test test-all lint \
	extract devocalize splits bpe $(MODELS) baselines table demo compare nmt finetune \
	smt-best best coptic syriac bench

help: ## List the targets
	@sed -n 's/^\([a-z][a-z0-9 -]*\):.* ## /\1|/p' $(MAKEFILE_LIST) \
		| sed 's/^model1 .* model6/model1 ... model6/' | awk -F'|' '{printf "  %-19s%s\n", $$1, $$2}'
	@echo
	@echo "Variables: PAIR=en-syr SPLIT=95 ENGINE=smt|moses|nmt|fairseq WORK=work ARGS='--dry-run'"

# An environment that was made some other way has no stamp, and is left as it is.
install: ## Create .venv with the core
	@test -n "$(TARGMAN_INSTALLED)" \
	|| { test -x $(TARGMAN) \
		&& test -z "$$(find "$(ROOT)pyproject.toml" -newer "$(VENV)/stamp" 2>/dev/null)"; } \
	|| { echo "Installing targman into $(VENV)" >&2 \
		&& { test -x "$(VENV)/bin/pip" || $(BASE_PYTHON) -m venv "$(VENV)"; } \
		&& $(PYTHON) -m pip install --quiet --editable "$(ROOT)." && touch "$(VENV)/stamp"; }

install-torch: install
	@$(call has,torch) || nvidia-smi -L >/dev/null 2>&1 \
	|| $(PYTHON) -m pip install --quiet "$(CPU_TORCH)" 2>/dev/null \
	|| echo "pip has no $(CPU_TORCH), so it will take its usual build of torch" >&2

install-nmt: install-torch ## Add the neural engine
	@$(call extra,nmt,torch transformers accelerate ctranslate2 peft sentencepiece matplotlib)

install-dev: install
	@$(call extra,dev,pytest hypothesis httpx ruff mypy)

install-checks: install-dev install-nmt
	@$(call extra,checks,playwright libretranslatepy)
	@$(call extra,slurm,submitit)
	@$(call extra,arabic,pyarabic)

test: install-dev ## Run the quick tests
	cd "$(ROOT)" && "$(abspath $(VENV))/bin/pytest" -m "not heavy" $(ARGS)

test-all: install-checks install-metric-peers kenlm fairseq ## Run every test, the heavy ones too
	cd "$(ROOT)" && "$(abspath $(VENV))/bin/pytest" $(ARGS)

lint: install-dev install-nmt ## Check style and types
	"$(VENV)/bin/ruff" check "$(ROOT)"
	"$(VENV)/bin/ruff" format --check "$(ROOT)"
	"$(ROOT).ci/types"

demo: $(PHRASE_TOOLS) ## Run the whole pipeline on a synthetic sample, with no download
	$(TARGMAN) demo $(OPTIONS)

extract: ## Read the sources and align their verses
devocalize: ## Write the corpus in its normal form, without vowels and points
splits: ## Write the training, tuning and test sets
bpe: ## Learn the subwords and write the three sets in them
extract devocalize splits bpe: install
	$(TARGMAN) run model1 $(RUN_OPTIONS) --until $@

model1 model2 model3 model4 model5 model6: $(PHRASE_TOOLS) ## Train and score one of the Syriac paper's models
	$(TARGMAN) run $@ $(RUN_OPTIONS)

baselines: model1 model2 model3 model4 ## The baseline at the ratios 95, 90, 80 and 70

table: $(PHRASE_TOOLS) ## Train the six models and print their table
	$(TARGMAN) table $(RUN_OPTIONS)

smt-best: $(PHRASE_TOOLS) ## The best phrase-based system
	$(TARGMAN) run $@ $(RUN_OPTIONS)

nmt: $(NEURAL_TOOLS) ## A Transformer from scratch
	$(TARGMAN) run $@ $(RUN_OPTIONS)

finetune: $(NEURAL_TOOLS) ## Fine-tune BASE: a recipe, a hub name or a folder
	$(TARGMAN) run $(if $(wildcard $(ROOT)experiment/recipes/$(BASE).toml)$(filter %.toml,$(BASE)),"$(BASE)",finetune $(if $(BASE),--set "settings.base=$(BASE)")) $(RUN_OPTIONS)

best: $(NEURAL_TOOLS) ## The best system of all, phrase-based and neural together
	$(TARGMAN) run $@ $(RUN_OPTIONS)

compare: install ## Compare the models that have been trained on a split
	@split=$$(cd "$(SPLIT_FOLDER)" && pwd) \
	&& { ls -d "$$split"/models/* >/dev/null 2>&1 \
		|| { echo "No models in $$split yet: run make model5 first" >&2; exit 1; }; } \
	&& $(TARGMAN) compare "$$split"/models/* --test "$$split/data/test.tsv" \
		-o "$$split/report.html" $(ARGS)

coptic: ## Run the Coptic paper's studies
syriac: ## Run the Syriac paper's study
coptic syriac: $(NEURAL_TOOLS)
	$(TARGMAN) grid $@ $(OPTIONS)

BENCH ?= phrase_based neural_training neural_translation scoring published_metrics pdf
bench: install-checks install-metric-peers fairseq ## Rerun the peer tables; BENCH=NAME runs another script
	@$(call extra,bench,machine)
	@for name in $(BENCH); \
	do echo "## $$name" && $(PYTHON) "$(ROOT)bench/$$name.py" $(ARGS) || exit; done
