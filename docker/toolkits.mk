# The original toolkits: KenLM's programs, fairseq's environment and the Docker images.

TOOLKITS := $(dir $(lastword $(MAKEFILE_LIST)))
VENV ?= .venv
TARGMAN_FAIRSEQ ?= $(abspath $(VENV))-fairseq
DOCKER ?= docker
IMAGE ?= moses

# What the chosen engine needs before it can train.
ENGINE_TOOLS = $(if $(filter fairseq,$(ENGINE)),fairseq)

.PHONY: kenlm fairseq docker docker-check

kenlm: install ## Build lmplz, build_binary, query and the kenlm module
	@test -x "$(VENV)/bin/lmplz" || KENLM_FLAGS="$(KENLM_FLAGS)" "$(TOOLKITS)build-kenlm.sh" "$(VENV)"

fairseq: ## Create fairseq's own environment; TORCH=cuda or cpu overrides the detection
	@test -e "$(TARGMAN_FAIRSEQ)/ready" || "$(TOOLKITS)create-fairseq.sh" "$(TARGMAN_FAIRSEQ)" $(TORCH)

docker: ## Build the image targman:IMAGE, where IMAGE is moses, slim or gpu
	$(DOCKER) build --file "$(TOOLKITS)Dockerfile" --target $(IMAGE) --tag targman:$(IMAGE) \
		$(BUILD_ARGS) "$(TOOLKITS).."

docker-check: ## Build and run the slim image with buildah, as root, without a Docker engine
	"$(TOOLKITS)check-slim.sh" $(BUILD_ARGS)
