"""The real agent CLIs, from tests/tools/install, set up for a test's user to talk to the scripted model."""

import json

import pytest
from support.model_server import Result, Shell
from support.offline import is_offline
from support.scripted import RESULTS
from support.user import TOOLS

PROGRAMS = TOOLS / "clis/node_modules/.bin"
HEAVY = ("opencode", "gemini")
"""Each start of these costs seconds."""


def link_program(user, name, folder=PROGRAMS):
    if not (folder / name).exists():
        pytest.skip(f"{name} is not installed for tests: run tests/tools/install")
    if not is_offline():
        pytest.skip("real clients run only in a loopback-only network namespace, and none could be made")
    if not (user.bin / name).exists():
        (user.bin / name).symlink_to((folder / name).resolve())


def install_cli(user, name, server):
    link_program(user, "node")
    link_program(user, name, TOOLS / name / "node_modules/.bin" if name in HEAVY else PROGRAMS)
    SET_UPS[name](user, server.url)


def set_up_claude(user, url):
    user.env |= {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "dummy", "DISABLE_TELEMETRY": "1"}
    user.env |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1"}


def set_up_codex(user, url):
    user.env["SCRIPTED_KEY"] = "dummy"
    user.write(
        user.home / ".codex/config.toml",
        "allow_login_shell = false\n"  # /etc/profile would put the machine's own programs back on PATH.
        'model_provider = "scripted"\ncheck_for_update_on_startup = false\n[analytics]\nenabled = false\n'
        f'[model_providers.scripted]\nname = "scripted"\nbase_url = "{url}/v1"\nenv_key = "SCRIPTED_KEY"\n'
        'wire_api = "responses"\n',
    )


def set_up_pi(user, url):
    user.env |= {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"}
    model = {"id": "m", "reasoning": True, "cost": {"input": 1000, "output": 1000, "cacheRead": 0, "cacheWrite": 0}}
    provider = {"baseUrl": url, "api": "anthropic-messages", "apiKey": "dummy", "models": [model, {"id": "other"}]}
    user.write(user.home / ".pi/agent/models.json", json.dumps({"providers": {"scripted": provider}}))
    settings = {"defaultProvider": "scripted", "defaultModel": "m", "retry": {"maxRetries": 1, "baseDelayMs": 10}}
    user.write(user.home / ".pi/agent/settings.json", json.dumps(settings))


def set_up_opencode(user, url):
    switches = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
    user.env |= {f"OPENCODE_DISABLE_{switch}": "1" for switch in switches} | {"npm_config_offline": "true"}
    thinking = {"thinking": {"type": "enabled", "budgetTokens": 2000}}
    model = {"reasoning": True, "cost": {"input": 1000, "output": 1000}, "variants": {"high": thinking}}
    options = {"baseURL": f"{url}/v1", "apiKey": "dummy"}
    provider = {"npm": "@ai-sdk/anthropic", "options": options, "models": {"m": model, "other": model}}
    settings = {"$schema": "config.json", "model": "scripted/m", "provider": {"scripted": provider}}
    user.write(user.home / ".config/opencode/opencode.json", json.dumps(settings))


def set_up_gemini(user, url):
    user.env |= {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": url, "GEMINI_CLI_NO_RELAUNCH": "true"}
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "general": {"enableAutoUpdate": False},
        "model": {"name": "gemini-2.5-flash"},
    }
    user.write(user.home / ".gemini/settings.json", json.dumps(settings))


SET_UPS = {
    "claude": set_up_claude,
    "codex": set_up_codex,
    "pi": set_up_pi,
    "opencode": set_up_opencode,
    "gemini": set_up_gemini,
}


def by_role(**moves):
    """A model script: each role makes its moves, then gives its usual result. A string is a shell command."""

    def script(request):
        own, made = moves.get(request.role, []), len(request.tool_results)
        move = own[made] if made < len(own) else Result(RESULTS[request.role])
        return Shell(move) if isinstance(move, str) else move

    return script
