"""A Claude Code session that reads, creates and edits files, and the calls that the Changes mode makes."""

from itertools import count

from tests.claude_code import reply, result, use, user, write
from tests.support import Browser

CWD = "/home/dana/shop"


class Edited:
    def __init__(self, agent=None):
        self.lines, self._numbers, self._agent = [], count(9000 if agent else 0), agent

    def prompt(self, text):
        number = next(self._numbers)
        self.lines.append(user(f"u{number}", number, text))
        return self

    def call(self, tool, path, said="ok", failed=False, account=None, **arguments):
        number, path = next(self._numbers), path if path.startswith("/") else f"{CWD}/{path}"
        self.lines += [
            reply(
                f"a{number}", number, use(f"c{number}", tool, file_path=path, **arguments), stop="tool_use"
            ),
            result(f"r{number}", number + 0.5, f"c{number}", said, failed, toolUseResult=account),
        ]
        return self

    def edit(self, path, old="a = 1", new="a = 2", **more):
        return self.call("Edit", path, old_string=old, new_string=new, **more)

    def create(self, path, content="one\ntwo\n"):
        return self.call("Write", path, "File created successfully", content=content)

    def save(self, folder):
        if self._agent is None:
            return write(folder / "s.jsonl", *self.lines, cwd=CWD)
        path = folder / "s" / "subagents" / f"agent-{self._agent}.jsonl"
        return write(path, *self.lines, cwd=f"{CWD}/docs", isSidechain=True, agentId=self._agent)


def shop(folder):
    Edited("kid").prompt("Document it").edit("docs/guide.md").edit("src/cart/total.py", "kid").save(folder)
    log = Edited().prompt("Round the total").call("Read", "README.md").call("Read", "src/cart/total.py")
    log.edit("src/cart/total.py", "return total", "total = round(total)\nreturn total")
    log.edit("src/cart/broken.py", failed=True).create("tests/unit/cart/test_total.py")
    log.prompt("Rename the price").edit("src/cart/total.py", "price", "cost", replace_all=True)
    log.edit("src/app.py").create("/tmp/notes.md", "".join(f"note {n} {'x' * 40}\n" for n in range(900)))
    return log.save(folder)


class Reviewer(Browser):
    def __init__(self, view):
        super().__init__(view)
        self.held, self.answers = {}, []

    def touches(self):
        self.answers = []
        while not self.answers or self.answers[-1]["kept"] is None:
            self.answers.append(self.call("touches", {"held": list(self.held)}))
            self.held |= {group["id"]: group["touches"] for group in self.answers[-1]["groups"]}
        return kept_touches(self.held, self.answers[-1]["kept"])


def kept_touches(held, parts):
    return [
        touch
        for part in parts
        for index, touch in enumerate(held[part["id"]])
        if part["kept"] is None or index in part["kept"]
    ]
