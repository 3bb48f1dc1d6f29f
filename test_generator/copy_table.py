"""Prints a library's capabilities with a line for each entry, for the generator to carry."""

import ctypes
import json
import sys


def capabilities_text(library_path: str) -> str:
    text = ctypes.c_char_p()
    if ctypes.CDLL(library_path).nnapid_capabilities(ctypes.byref(text)) or not text.value:
        sys.exit(f"{library_path} gave no capabilities")

    def layout(value: object) -> str:
        if not isinstance(value, dict):
            return json.dumps(value)
        lines = (f"    {json.dumps(name)}: {json.dumps(entry)}" for name, entry in value.items())
        return "{\n" + ",\n".join(lines) + "\n  }"

    members = (f'  "{key}": {layout(value)}' for key, value in json.loads(text.value).items())
    return "{\n" + ",\n".join(members) + "\n}"


if __name__ == "__main__":
    print(capabilities_text(sys.argv[1]))
