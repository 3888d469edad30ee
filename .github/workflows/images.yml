# Builds the images, and compares the real Moses with the embedded engine on the same split.
name: Images

on:
  push:
    branches: [main]
    paths: [docker/**, moses/**, smt/**, programs.py, pyproject.toml, .github/workflows/images.yml]
  pull_request:
    paths: [docker/**, moses/**, .github/workflows/images.yml]
  schedule:
    - cron: "17 3 1 * *"
  workflow_dispatch:
    inputs:
      peshitta:
        description: Also train model5 on the Peshitta with both engines, which takes hours
        type: boolean
      gpu:
        description: Also build the gpu image
        type: boolean

permissions:
  contents: read

jobs:
  moses:
    runs-on: ubuntu-24.04
    timeout-minutes: 360
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Build
        run: make docker IMAGE=slim && make docker IMAGE=moses
      - name: Compare the engines on the synthetic sample
        run: docker/compare-engines.sh runs/demo demo | tee -a "$GITHUB_STEP_SUMMARY"
      - name: Compare the engines on the Peshitta
        if: inputs.peshitta
        run: docker/compare-engines.sh runs/model5 run model5 --split 95 | tee -a "$GITHUB_STEP_SUMMARY"
      - name: Keep the scores and Moses' logs
        if: always()
        uses: actions/upload-artifact@v4
        with:
          name: moses-and-embedded
          path: |
            runs/*/comparison.*
            runs/*/work/cache/moses-*/moses/logs/
            runs/*/work/*/*/models/*/engine/logs/

  gpu:
    if: inputs.gpu
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Make room for two builds of CUDA
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet /opt/ghc /opt/hostedtoolcache
      - name: Build, with its training runs on the CPU
        run: make docker IMAGE=gpu
