# This file is unbuilt: it was written with no Docker engine at hand.
#   docker build -t plansmith .
#   docker run -p 8787:8787 -v plansmith:/var/lib/plansmith plansmith \
#     serve --listen 0.0.0.0:8787 --public-url https://plans.example.org

FROM rust:1-trixie AS build
WORKDIR /source
# .dockerignore leaves out rust-toolchain.toml, so the image's own toolchain builds.
RUN rustup target add wasm32-wasip2
COPY . .
# The repository that `plansmith plugin new` takes the SDK from. Without it, that command needs --sdk-git.
ARG PLANSMITH_SDK_GIT=
RUN cargo build --locked --release -p plansmith

FROM debian:trixie-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --create-home --home-dir /var/lib/plansmith plansmith
COPY --from=build /source/target/release/plansmith /usr/local/bin/plansmith
USER 10001:10001
# Plugins, grants, artifacts and compiled code are under the home folder, as is .config/plansmith/config.toml.
ENV HOME=/var/lib/plansmith
WORKDIR /var/lib/plansmith
VOLUME /var/lib/plansmith
EXPOSE 8787
ENTRYPOINT ["plansmith"]
CMD ["serve", "--listen", "0.0.0.0:8787"]
