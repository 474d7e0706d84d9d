import re
import sys

from support import ROOT, Case, calls

EXAMPLES = ROOT / "examples"


class ExamplesTest(Case):
    def test_readme(self):
        readme = (ROOT / "clients/python/README.md").read_text()
        stream, tool, typed = re.findall(r"```python\n(.*?)```", readme, re.DOTALL)
        self.script({"text": "3,776 metres."}, calls("weather", place="Fuji"), {"text": "Yes."})
        self.assertEqual(self.output_of(sys.executable, "-c", stream), "3,776 metres.")
        self.assertEqual(self.output_of(sys.executable, "-c", tool), "Yes.\n")
        self.script({"text": '{"name": "Fuji", "metres": 3776}'})
        self.assertEqual(self.output_of(sys.executable, "-c", typed), "3776\n")

    def test_pipe(self):
        question = 'Say "$HOME" \\ back'
        self.assertEqual(self.output_of(EXAMPLES / "pipe.sh", question), question + "\n")
        self.script({"error": {"status": 400, "message": "Not like that."}})
        self.assertIn("Not like that.", self.output_of(EXAMPLES / "pipe.sh", "Hi", status=1))

    def test_tool(self):
        self.script(calls("days_between", first="2026-07-01", last="2026-09-10"), {"text": "71 days."})
        output = self.output_of(sys.executable, EXAMPLES / "tool.py", "How long?")
        self.assertRegex(output, r"^\[days_between .*2026-09-10.*: ok\]\n71 days.\n$")
