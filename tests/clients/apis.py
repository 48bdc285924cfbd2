"""As much of each vendor's streaming API as its clients need."""

import json
from dataclasses import dataclass
from typing import Any, Protocol

Json = dict[str, Any]


@dataclass
class ToolUse:
    name: str
    arguments: Json


@dataclass
class Turn:
    request: Json
    # The schema of each tool that the model is given, by the tool's name.
    tools: dict[str, Json]
    # What the model is shown of each tool that it has used.
    results: list[Any]


class Api(Protocol):
    # How the address of a request for an answer ends.
    path: str

    def tools(self, request: Json) -> dict[str, Json]: ...

    def results(self, request: Json) -> list[Any]: ...

    def events(self, number: int, use: ToolUse | None) -> list[Json]: ...


class Anthropic:
    path = "/messages"

    def tools(self, request: Json) -> dict[str, Json]:
        return {tool["name"]: tool.get("input_schema", {}) for tool in request.get("tools", [])}

    def results(self, request: Json) -> list[Any]:
        contents = [message["content"] for message in request["messages"]]
        blocks = [block for content in contents if isinstance(content, list) for block in content]
        return [block["content"] for block in blocks if block["type"] == "tool_result"]

    def events(self, number: int, use: ToolUse | None) -> list[Json]:
        if use:
            block: Json = {"type": "tool_use", "id": f"toolu_{number}", "name": use.name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(use.arguments)}
        else:
            block = {"type": "text", "text": ""}
            delta = {"type": "text_delta", "text": "Done."}
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "mock", "content": []}
        return [
            {"type": "message_start", "message": {**message, "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": "tool_use" if use else "end_turn"}, "usage": usage},
            {"type": "message_stop"},
        ]


class OpenAi:
    """A tool in a namespace is named `namespace.tool` here."""

    path = "/responses"

    def tools(self, request: Json) -> dict[str, Json]:
        found = {}
        for tool in request.get("tools", []):
            if tool["type"] == "namespace":
                found.update({f"{tool['name']}.{inner['name']}": inner["parameters"] for inner in tool["tools"]})
            else:
                found[tool.get("name", tool["type"])] = tool.get("parameters", {})
        return found

    def results(self, request: Json) -> list[Any]:
        return [item["output"] for item in request["input"] if item.get("type") == "function_call_output"]

    def events(self, number: int, use: ToolUse | None) -> list[Json]:
        if use:
            namespace, _, name = use.name.rpartition(".")
            item: Json = {"type": "function_call", "call_id": f"call_{number}", "namespace": namespace, "name": name}
            item["arguments"] = json.dumps(use.arguments)
        else:
            item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
        response = {"id": f"resp_{number}"}
        return [
            {"type": "response.created", "response": response},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": response},
        ]


class Google:
    path = ":streamGenerateContent"

    def tools(self, request: Json) -> dict[str, Json]:
        functions = [function for tool in request.get("tools", []) for function in tool.get("functionDeclarations", [])]
        return {function["name"]: function.get("parametersJsonSchema", {}) for function in functions}

    def results(self, request: Json) -> list[Any]:
        parts = [part for content in request["contents"] for part in content["parts"]]
        return [part["functionResponse"]["response"] for part in parts if "functionResponse" in part]

    def events(self, number: int, use: ToolUse | None) -> list[Json]:
        part = {"functionCall": {"name": use.name, "args": use.arguments}} if use else {"text": "Done."}
        return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


APIS: list[Api] = [Anthropic(), OpenAi(), Google()]
