# Three images, from the repository's root: docker build -f docker/Dockerfile --target TARGET .
#
#   slim    the embedded phrase-based engine, the corpus tools, the scorer and the server
#   moses   slim, with Moses, KenLM, GIZA++ and MGIZA (the default)
#   gpu     slim, with the neural engine and fairseq, for CUDA
#
# Each ends by training a small model and translating with it, so a broken one gets no tag.

# Any Debian or Ubuntu whose python3 is 3.11 or later.
ARG BASE=docker.io/library/debian:bookworm-slim
# The system that Moses' own continuous integration compiled it on.
ARG MOSES_BASE=docker.io/library/ubuntu:16.04
ARG MICROMAMBA=docker.io/mambaorg/micromamba:2


FROM ${BASE} AS runtime
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        ca-certificates libgomp1 make python3 python3-venv \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --non-unique --uid 1000 targman \
    && install -d -o targman -g targman /work /models \
    && chmod 1777 /home/targman
ENV PATH=/opt/venv/bin:$PATH VENV=/opt/venv TARGMAN_INSTALLED=1 LANG=C.UTF-8 \
    HOME=/home/targman USER=targman NUMBA_CACHE_DIR=/var/cache/targman
WORKDIR /work
ENTRYPOINT ["/opt/targman/docker/entrypoint.sh"]
CMD ["--help"]


FROM runtime AS packages
# For a package mirror. They are not kept in the images.
ARG PIP_INDEX_URL
ARG PIP_CERT
COPY . /src
RUN python3 -m venv /opt/venv && pip install --no-cache-dir --quiet /src \
    && mkdir /opt/targman && cd /src \
    && cp --parents Makefile ./*/*.mk docker/*.sh experiment/recipes/*.toml /opt/targman \
    && chmod -R a+rX /opt/targman


FROM runtime AS slim
COPY --from=packages /opt /opt
RUN /opt/targman/docker/smoke-test.sh smt


FROM packages AS gpu-packages
ARG PIP_INDEX_URL
ARG PIP_CERT
# CTranslate2 loads CUDA 12's cuBLAS, whichever CUDA torch brings.
RUN pip install --no-cache-dir --quiet "/src[nmt]" nvidia-cublas-cu12


FROM ${MICROMAMBA} AS micromamba
FROM runtime AS gpu-fairseq
COPY --from=micromamba /bin/micromamba /usr/local/bin/
COPY docker/create-fairseq.sh /tmp/
# No card is visible during a build, so the solver is told which driver to expect.
ARG CUDA=12.9
RUN CONDA_OVERRIDE_CUDA=${CUDA} /tmp/create-fairseq.sh /opt/venv-fairseq cuda


FROM runtime AS gpu
COPY --from=gpu-packages /opt /opt
COPY --from=gpu-fairseq /opt/venv-fairseq /opt/venv-fairseq
ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility
RUN ls -d /opt/venv/lib/python3*/site-packages/nvidia/cublas/lib > /etc/ld.so.conf.d/cublas.conf \
    && ldconfig \
    && /opt/targman/docker/smoke-test.sh smt nmt fairseq


# Fetched here, since the old system's certificates may have lapsed.
FROM runtime AS moses-sources
RUN apt-get update && apt-get install --yes --no-install-recommends git
ARG MOSES_REVISION=RELEASE-4.0
ARG GIZA_REVISION=228a39b94ff61f41f36a15ce0194dadc69dc0e36
ARG MGIZA_REVISION=RELEASE-3.0
RUN fetch() { \
        git init --quiet "/src/$1" \
        && git -C "/src/$1" fetch --quiet --depth 1 "https://github.com/moses-smt/$1.git" "$2" \
        && git -C "/src/$1" checkout --quiet FETCH_HEAD \
        && echo "$1 $2 $(git -C "/src/$1" rev-parse HEAD)" >> /src/REVISIONS; \
    } \
    && fetch mosesdecoder "${MOSES_REVISION}" \
    && fetch giza-pp "${GIZA_REVISION}" \
    && fetch mgiza "${MGIZA_REVISION}"


FROM ${MOSES_BASE} AS moses-programs
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        build-essential cmake git libboost-all-dev libbz2-dev liblzma-dev zlib1g-dev
COPY --from=moses-sources /src /src
RUN make -C /src/giza-pp \
    && install -D -t /opt/moses/tools /src/giza-pp/GIZA++-v2/GIZA++ \
        /src/giza-pp/GIZA++-v2/snt2cooc.out /src/giza-pp/mkcls-v2/mkcls
RUN cd /src/mgiza/mgizapp && cmake . && make -j"$(nproc)" \
    && install -t /opt/moses/tools bin/mgiza bin/snt2cooc scripts/merge_alignment.py
# Without xmlrpc-c, neither the server nor Moses2 is built; the latter fails in this release.
# libSegFault is gone from the newer system that will run these programs.
RUN cd /src/mosesdecoder \
    && ./bjam -j"$(nproc)" --prefix=/opt/moses --without-libsegfault debug-symbols=off \
    && cp -r scripts COPYING /src/REVISIONS /opt/moses/ \
    && rm -rf /opt/moses/include /opt/moses/lib && mkdir /opt/moses/lib \
    && { ldd /opt/moses/bin/* /opt/moses/tools/* 2>/dev/null || true; } \
        | awk '/lib(boost|icu)/ { print $3 }' | sort -u | xargs -r cp -L -t /opt/moses/lib


FROM slim AS moses
RUN apt-get update && apt-get install --yes --no-install-recommends perl \
    && rm -rf /var/lib/apt/lists/*
COPY --from=moses-programs /opt/moses /opt/moses
ENV MOSES_HOME=/opt/moses PATH=$PATH:/opt/moses/bin
RUN echo /opt/moses/lib > /etc/ld.so.conf.d/moses.conf && ldconfig \
    && /opt/targman/docker/smoke-test.sh moses mgiza
