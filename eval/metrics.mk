# The learned metrics. COMET needs older NumPy and transformers, so it has its own environment.

COMET_VENV = $(abspath $(VENV))-comet
COMET_PIP = "$(COMET_VENV)/bin/python" -m pip install --quiet --no-compile

.PHONY: install-metrics install-comet install-metric-peers

install-metrics: install-torch ## Add BERTScore and BLEURT
	@$(call extra,metrics,torch transformers sentencepiece)

# torchmetrics imports pkg_resources, which newer setuptools lack, and newer SentencePiece
# needs a protobuf that COMET does not allow.
install-comet: install ## Create COMET's own environment
	@test -e "$(COMET_VENV)/ready" \
	|| { $(PYTHON) -m venv "$(COMET_VENV)" \
		&& { nvidia-smi -L >/dev/null 2>&1 || $(COMET_PIP) "$(CPU_TORCH)" 2>/dev/null \
			|| echo "pip has no $(CPU_TORCH), so it will take its usual build of torch" >&2; } \
		&& $(COMET_PIP) "unbabel-comet>=2.2.7,<3" "setuptools<81" "sentencepiece<0.2.2" \
		&& touch "$(COMET_VENV)/ready"; }

# The programs that the tests check ours against. They need the older transformers too.
install-metric-peers: install-metrics install-comet
	@test -e "$(COMET_VENV)/peers" \
	|| { $(COMET_PIP) bert-score bleurt-pytorch && touch "$(COMET_VENV)/peers"; }
