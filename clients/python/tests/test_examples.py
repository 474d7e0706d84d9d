import json
import re
import sys

from support import ROOT, Case, calls

EXAMPLES = ROOT / "examples"


class ExamplesTest(Case):
    def test_readme(self):
        stream, tool = re.findall(r"```python\n(.*?)```", (ROOT / "clients/python/README.md").read_text(), re.DOTALL)
        self.script({"text": "3,776 metres."}, calls("weather", place="Fuji"), {"text": "Yes."})
        self.assertEqual(self.output_of(sys.executable, "-c", stream), "3,776 metres.")
        self.assertEqual(self.output_of(sys.executable, "-c", tool), "Yes.\n")

    def test_pipe(self):
        question = 'Say "$HOME" \\ back'
        self.assertEqual(self.output_of(EXAMPLES / "pipe.sh", question), question + "\n")
        self.script({"error": {"status": 400, "message": "Not like that."}})
        self.assertIn("Not like that.", self.output_of(EXAMPLES / "pipe.sh", "Hi", status=1))

    def test_extract(self):
        def extract(*texts):
            output = self.output_of(sys.executable, EXAMPLES / "extract.py", stdin="\n".join(texts))
            return [json.loads(line) for line in output.splitlines()]

        people = [{"name": f"人{i}", "age": i, "city": "Osaka"} for i in range(50)]
        self.script(*({"text": json.dumps(person)} for person in people))
        rows = extract(*(person["name"] for person in people))
        self.assertEqual([row["text"] for row in rows], [person["name"] for person in people])
        self.assertCountEqual([row["person"] for row in rows], people)
        self.script({"text": "Nobody."}, {"text": "Nobody at all."})
        self.assertEqual(extract("It rains.")[0]["error"], "invalid_output")

    def test_tool(self):
        self.script(calls("days_between", first="2026-07-01", last="2026-09-10"), {"text": "71 days."})
        output = self.output_of(sys.executable, EXAMPLES / "tool.py", "How long?")
        self.assertRegex(output, r"^\[days_between .*2026-09-10.*: ok\]\n71 days.\n$")
