"""Checks as JUnit XML."""

from collections.abc import Sequence
from xml.etree import ElementTree

from gatebench.analysis.requirements import Check
from gatebench.text import printable


def junit(checks: Sequence[Check]) -> str:
    failures = sum(bool(check.problems) for check in checks)
    counts = {"tests": str(len(checks)), "failures": str(failures), "errors": "0"}
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts, name="gatebench")
    for check in checks:
        case = ElementTree.SubElement(suite, "testcase", classname=printable(check.subject), name=printable(check.name))
        if check.problems:
            failure = ElementTree.SubElement(case, "failure", message=printable(check.problems[0]))
            failure.text = "\n".join(map(printable, check.problems[:100]))
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode", xml_declaration=True) + "\n"
