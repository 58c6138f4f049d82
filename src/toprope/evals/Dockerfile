# The image for `toprope skill eval --sandbox docker`. Add whatever your cases need.
FROM node:22-bookworm-slim

RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl git jq make python3 python3-venv ripgrep \
    && rm -rf /var/lib/apt/lists/*
RUN npm install --global @anthropic-ai/claude-code @openai/codex @earendil-works/pi-coding-agent \
    && npm cache clean --force
