"""The MCP bundle for Claude Desktop, and the plugin for Claude Code."""

from archives import Output, inside
from product import AUTHOR, CHECKOUT, DESCRIPTION, Json, Repository, as_json, metadata, template
from program import Program


def pack_bundle(program: Program, repository: Repository | None, output: Output) -> None:
    path = f"server/{program.target.program}"
    manifest = template("bundle.json") | metadata(repository)
    manifest["server"]["entry_point"] = path
    manifest["server"]["mcp_config"]["command"] = "${__dirname}/" + path
    manifest["compatibility"] = {"platforms": [program.target.system]}
    files = program.with_licences(path)
    files["manifest.json"] = as_json(manifest)
    output.write_zip(f"didi-{program.release_name}.mcpb", files)


def pack_plugin(program: Program, repository: Repository | None, output: Output) -> None:
    # Claude Code puts `bin` on its shell's PATH, where the skill's commands find the program.
    path = f"bin/{program.target.program}"
    manifest = template("plugin.json") | metadata(repository)
    manifest["mcpServers"]["didi"]["command"] = "${CLAUDE_PLUGIN_ROOT}/" + path
    files = program.with_licences(path)
    files[".claude-plugin/plugin.json"] = as_json(manifest)
    files[".claude-plugin/marketplace.json"] = as_json(marketplace())
    files["skills/didi/SKILL.md"] = (CHECKOUT / "didi-cli/src/setup/skill.md").read_bytes()
    output.write_zip(f"didi-claude-plugin-{program.release_name}.zip", inside("didi-claude-plugin", files))


def marketplace() -> Json:
    """Claude Code installs plugins only from a marketplace, so the plugin's folder is also one."""
    return {
        "name": "didi",
        "owner": AUTHOR,
        "metadata": {"description": DESCRIPTION},
        "plugins": [{"name": "didi", "source": "./", "description": DESCRIPTION}],
    }
