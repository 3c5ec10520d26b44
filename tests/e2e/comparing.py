"""What the tests of `compare` share: its exit statuses, and edited copies of recordings."""

import json
import shutil

from support import ProgramTest, csv_rows

SAME, UNREADABLE, DIFFERENT, INCONCLUSIVE = 0, 1, 4, 5
LATENCIES = ("latency_cycles", "latency_ns")


def csv_text(rows):
    lines = [rows[0], *(row.values() for row in rows)]
    return "".join(",".join(map(str, line)) + "\n" for line in lines)


def keep_columns(text, *names):
    return csv_text([{name: row[name] for name in names} for row in csv_rows(text)])


def edited(text, change):
    """`change` gets each row, and returns the cells to replace in it, if any."""
    return csv_text([{**row, **(change(row) or {})} for row in csv_rows(text)])


def scaled(row, factor, names=LATENCIES):
    return {name: f"{float(row[name]) * factor:.4f}" for name in names if row.get(name)}


def slower_between(text, smallest, largest, factor, names=LATENCIES):
    return edited(
        text, lambda row: smallest <= int(row["ws_bytes"]) <= largest and scaled(row, factor, names)
    )


def edit_report(source, target, name, change):
    """Copies the CSV files of a report, and changes the rows of the one with this name."""
    target.mkdir(exist_ok=True)
    for path in source.glob("*.csv"):
        shutil.copyfile(path, target / path.name)
    (target / name).write_text(edited((source / name).read_text("utf-8"), change), "utf-8")
    return target


def less_bandwidth(factor):
    return lambda row: scaled(row, factor, ("bandwidth_gb_s", "copy_gb_s"))


def slower_sm(sm, factor):
    return lambda row: row["sm"] == str(sm) and scaled(row, factor)


def not_same(result, *names):
    """These cells of each row that is not the same."""
    return {
        tuple(row[name] for name in names) for row in result["rows"] if row["verdict"] != "same"
    }


def as_one_file(texts, column):
    """Joins recordings that have the same columns, and gives each its number in `column`."""
    return csv_text(
        [{**row, column: f"trial-{n}"} for n, text in enumerate(texts) for row in csv_rows(text)]
    )


class ComparingTest(ProgramTest):
    def put(self, name, text):
        (self.folder / name).write_text(text, encoding="utf-8")
        return name

    def compared(self, *arguments, status):
        """The JSON result of `compare`."""
        done = self.l2chase("compare", *arguments, "--format", "json", status=None)
        result = json.loads(done.stdout)
        reasons = [each["reason"] for each in result["recordings"]]
        if status is not None:
            self.assertEqual(done.returncode, status, f"{arguments}: {reasons} {done.stderr}")
        return {**result, "status": done.returncode, "reason": reasons[-1]}

    def both_ways(self, base, new, status):
        """The result of `base` against `new`, having checked that the other way round agrees."""
        result = self.compared(base, new, status=status)
        self.compared(new, base, status=result["status"])
        return result

    def many_both_ways(self, pairs):
        """For each pair of texts, its `verdict` and its `rows`, having checked that the other way
        round agrees. Two runs do for all, since each recording meets the baseline of its UUID."""
        for name, texts in zip(("bases.csv", "news.csv"), zip(*pairs)):
            self.put(name, as_one_file(texts, "uuid"))
        result = self.compared("bases.csv", "news.csv", status=None)
        turned = self.compared("news.csv", "bases.csv", status=result["status"])
        found = [{"verdict": each["verdict"], "rows": []} for each in result["recordings"]]
        self.assertEqual(len(found), len(pairs))
        self.assertEqual(
            [each["verdict"] for each in turned["recordings"]], [each["verdict"] for each in found]
        )
        for row in result["rows"]:
            found[row["recording"] - 1]["rows"].append(row)
        return found

    def assert_change(self, result, percent, delta=0.1, **cells):
        """Some rows have these cells, and each is different by this much."""
        rows = [row for row in result["rows"] if cells.items() <= row.items()]
        self.assertEqual({row["verdict"] for row in rows}, {"different"}, cells)
        for row in rows:
            self.assertAlmostEqual(row["difference_pct"], percent, delta=delta)

    def flagged_files(self, *operands, status):
        """The verdict on each operand of a fleet that is not the same."""
        self.result = self.compared("--fleet", *operands, status=status)
        verdicts = {each["file"]: each["verdict"] for each in self.result["recordings"]}
        return {name: verdict for name, verdict in verdicts.items() if verdict != "same"}
