# From the root of a clone:  docker build -f deploy/Dockerfile -t vidgenre .
FROM python:3.11-slim-bookworm

ENV PATH=/opt/vidgenre/bin:$PATH
COPY pyproject.toml constraints.txt README.md LICENSE /tmp/vidgenre/
COPY src /tmp/vidgenre/src
RUN python3 -m venv /opt/vidgenre \
    && pip install --no-cache-dir -c /tmp/vidgenre/constraints.txt "/tmp/vidgenre[serve]" \
    && rm -r /tmp/vidgenre
RUN useradd --uid 10001 --create-home --home-dir /var/lib/vidgenre vidgenre

# The networks, the feature cache and the libraries all go below this folder.
USER vidgenre
ENV HOME=/var/lib/vidgenre
VOLUME /var/lib/vidgenre
EXPOSE 8000

HEALTHCHECK --start-period=30s CMD ["python3", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/v1/health')"]
# The service refuses this address unless VIDGENRE_TOKEN is set.
ENTRYPOINT ["vidgenre"]
CMD ["serve", "--host", "0.0.0.0"]
