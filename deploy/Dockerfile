# From the repository's root: docker build --file deploy/Dockerfile --tag probity .

FROM rust:1.95-slim-trixie AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry,sharing=locked \
    --mount=type=cache,target=/src/target,sharing=locked \
    cargo build --release --locked -p probity \
    && cp target/release/probity /usr/local/bin/probity

FROM debian:trixie-slim
# curl is for Compose, whose health checks run inside the container.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 10001 probity \
    && useradd --uid 10001 --gid 10001 --create-home probity
COPY --from=build /usr/local/bin/probity /usr/local/bin/probity
COPY LICENSE /usr/share/doc/probity/LICENSE
# Numeric, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /home/probity
EXPOSE 7430
ENTRYPOINT ["probity"]
CMD ["--help"]
