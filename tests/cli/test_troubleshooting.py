import ast
import re

from tests.harness import CHECKOUT


def test_each_message_on_the_troubleshooting_page_is_one_that_the_code_gives():
    trees = (ast.parse(path.read_bytes()) for path in (CHECKOUT / "icaneuro").rglob("*.py"))
    nodes = (node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Constant))
    texts = "\n".join(str(node.value) for node in nodes)
    page = (CHECKOUT / "docs/troubleshooting.md").read_text(encoding="utf-8")
    cells = re.findall(r"^\| (`[^|]*)\|", page, re.MULTILINE)
    messages = [message for cell in cells for message in re.findall(r"`([^`]+)`", cell)]
    assert len(messages) > 100
    assert [message for message in messages if message not in texts] == []
