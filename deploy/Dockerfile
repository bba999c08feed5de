# From the repository's root:
#   docker build -f deploy/Dockerfile -t rumorline:cpu .
#   docker build -f deploy/Dockerfile -t rumorline:gpu --build-arg TORCH_BACKEND=cu132 .
# torch's CUDA wheels bring their own libraries, so both images have the same base.
FROM python:3.14-slim AS base

FROM base AS build
ARG TORCH_BACKEND=cpu
ENV UV_TORCH_BACKEND=$TORCH_BACKEND UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1
RUN pip install --no-cache-dir uv==0.14.1 && uv venv /opt/rumorline
WORKDIR /source
COPY pyproject.toml requirements.txt ./
RUN uv pip install --python /opt/rumorline --requirements pyproject.toml --constraints requirements.txt
COPY . .
RUN uv pip install --python /opt/rumorline --no-deps .

FROM base
RUN useradd --uid 10001 --home-dir /cache rumorline && install -d -o rumorline /data /cache
COPY --from=build /opt/rumorline /opt/rumorline
# In a container, loopback cannot be scraped. Publishing the port is what exposes it.
ENV PATH=/opt/rumorline/bin:$PATH \
    HOME=/cache \
    RUMORLINE_HOME=/data \
    RUMORLINE_METRICS_HOST=0.0.0.0 \
    RUMORLINE_METRICS_PORT=9464
USER 10001
WORKDIR /data
VOLUME ["/data", "/cache"]
EXPOSE 9464
ENTRYPOINT ["rumorline"]
CMD ["serve"]
