"""Amazon Bedrock's Converse API, which Strands uses too."""

from gatebench.formats.core.parts import Json, Part, answered, asked, fields

NAME = "Bedrock Converse"


def parts(block: Json) -> list[Part] | None:
    if "tool_use" in block:
        use = fields(block["tool_use"])
        return [asked(use, hosted=use.get("type") == "server_tool_use")]
    if "tool_result" in block:
        return [answered(fields(block["tool_result"]))]
    return None
