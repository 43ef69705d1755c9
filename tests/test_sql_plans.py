"""Seeded joins and subqueries, against SQLite's own tables that hold the same rows."""

import random
import sqlite3

import pytest

from tests.support.fixtures import recording
from tests.support.pairs import query

COLUMNS = {"ts_ns": "INTEGER", "cpu": "INTEGER", "tid": "INTEGER", "vec": "INTEGER", "comm": "TEXT"}
OPERATORS = ("=", "=", "<", "<=", ">", ">=", "IS", "IS NOT", "!=")
SPELLINGS = ("{}", "{}", "{}", "'{}'", "{}.0", "{}.5", "({} + 0)", "NULL", "9e99", "x'00'")
ORDERS = ("", "DESC", "NULLS LAST", "DESC NULLS FIRST", "COLLATE NOCASE")
QUERIES_A_SEED = 40


@pytest.fixture(scope="module")
def database():
    tables = sqlite3.connect(":memory:")
    tables.execute("PRAGMA automatic_index = OFF")
    for name in ("softirq_entry", "softirq_exit"):
        tables.execute(f"CREATE TABLE {name}({', '.join(map(' '.join, COLUMNS.items()))})")
        rows = query(recording("v6"), f"SELECT {', '.join(COLUMNS)} FROM {name}")
        tables.executemany(f"INSERT INTO {name} VALUES (?, ?, ?, ?, ?)", rows)
    yield tables
    tables.close()


class Writer:
    def __init__(self, seed, database):
        self.pick = random.Random(seed).choice
        self.rows = database.execute("SELECT * FROM softirq_entry").fetchall()

    def constant(self, column):
        value = self.pick(self.rows)[list(COLUMNS).index(column)]
        return f"'{value}'" if column == "comm" else self.pick(SPELLINGS).format(value)

    def comparison(self):
        a, b, operator = self.pick("ab"), self.pick("ab"), self.pick(OPERATORS)
        x, y = self.pick(list(COLUMNS)), self.pick(list(COLUMNS))
        return self.pick(
            [
                *[f"{a}.{x} {operator} {self.constant(x)}"] * 4,
                *[f"{a}.{x} {operator} {b}.{x}{self.pick(['', ' + 1', ' COLLATE NOCASE'])}"] * 2,
                f"{a}.{x} {operator} {b}.{y}",
                f"{a}.{x} IN ({self.constant(x)}, {self.constant(x)})",
                f"({a}.{x}, {a}.{y}) {operator} ({b}.{x}, {b}.{y})",
                f"({a}.{x}, {a}.{y}) {operator} ({self.constant(x)}, {self.constant(y)})",
            ]
        )

    def condition(self, depth):
        if not depth:
            return self.comparison()
        left, right = self.condition(depth - 1), self.condition(self.pick(range(depth)))
        return f"({left} {self.pick(['AND', 'AND', 'OR'])} {right})"

    def query(self):
        column, test = self.pick(list(COLUMNS)), self.condition(self.pick([1, 2]))
        join = self.pick(["JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"])
        return self.pick(
            [
                f"""SELECT b.{column}, count(*), total(a.vec) FROM softirq_entry a
                    {join} softirq_exit b ON {test}
                    WHERE {self.pick(["1", self.comparison()])} GROUP BY 1 ORDER BY 1""",
                f"""SELECT ts_ns, (SELECT b.{column} FROM softirq_exit b WHERE {test}
                    ORDER BY b.{column} {self.pick(ORDERS)} LIMIT 1) AS first
                    FROM softirq_entry a ORDER BY 1, 2""",
            ]
        )


@pytest.mark.parametrize("seed", range(5))
def test_no_plan_changes_an_answer(database, seed):
    writer = Writer(seed, database)
    for sql in [writer.query() for _ in range(QUERIES_A_SEED)]:
        assert query(recording("v6"), sql) == database.execute(sql).fetchall(), sql
