"""Lets a test edit decisions with SQL, although `node` is a view of packed rows.

This packs them again by the descriptions in store/packed.h, tree_rows.h and tree_index.h.
"""
import collections
import itertools
import re

FAIL_ALWAYS, OWN, THUNK = 16, 8, 64
AS_CALLER, AS_INLINED, AS_REFUSED = 1, 2, 4
COMMON_REASONS = 5
BLOCK_TREES = 8192
Node = collections.namedtuple(
    "Node", "tree ordinal parent depth caller il_offset callee instantiation reason flags")


def plus_one(number):
    return 0 if number is None else number + 1


def pack(rows):
    widths = [max(column).bit_length() for column in zip(*rows)]
    bits = size = 0
    for row in rows:
        for number, width in zip(row, widths):
            bits |= number << size
            size += width
    layout = "".join(chr(end + 1) for end in itertools.accumulate(widths))
    return layout, bits.to_bytes((size + 7) // 8, "little")


def write_tree(connection, tree, nodes):
    refused = sum(node.reason is not None for node in nodes)
    own = sum(bool(node.flags & OWN) for node in nodes)
    rows = [(node.callee, plus_one(node.il_offset), plus_one(node.parent), node.depth or 0,
             node.reason or 0, node.flags, node.instantiation or 0, (node.caller or 0) + 1)
            for node in nodes]
    connection.execute(
        "UPDATE tree SET inlined = ?, refused = ?, own = ?, layout = ?, nodes = ? WHERE id = ?",
        (len(nodes) - refused, refused, own, *pack(rows), tree))


def write_index(connection, nodes):
    roles = collections.defaultdict(int)
    for node in nodes:
        roles[node.caller or 0, node.tree] |= AS_CALLER
        roles[node.callee, node.tree] |= AS_REFUSED if node.reason else AS_INLINED
        if (node.reason or 0) > COMMON_REASONS:
            roles[-node.reason, node.tree] |= AS_REFUSED
    rows = collections.defaultdict(bytes)
    for (key, tree), role in sorted(roles.items()):
        rows[key, tree // BLOCK_TREES] += (tree % BLOCK_TREES << 3 | role).to_bytes(2, "little")
    connection.execute("DELETE FROM tree_index")
    connection.executemany("INSERT INTO tree_index VALUES (?, ?, ?)",
                           [(*key, trees) for key, trees in rows.items()])
    connection.execute("DELETE FROM first_refusal")
    connection.execute(f"""
        INSERT OR IGNORE INTO first_refusal SELECT callee, flags & {THUNK} > 0, tree, reason
        FROM temp.node WHERE flags & {FAIL_ALWAYS} AND reason NOT IN (2, 5)""")


def run_script(connection, script):
    """Runs the script in one transaction. It may change `node` as if that were a table."""
    is_packed = connection.execute("PRAGMA user_version").fetchall() != [(1,)]
    if not is_packed or not re.search(r"(UPDATE|INTO|DELETE FROM) node\b", script):
        connection.executescript(script)
        return
    connection.executescript(f"BEGIN; CREATE TEMP TABLE node AS SELECT * FROM main.node; {script}")
    nodes = [Node(*row)
             for row in connection.execute("SELECT * FROM temp.node ORDER BY tree, ordinal")]
    for tree, group in itertools.groupby(nodes, lambda node: node.tree):
        write_tree(connection, tree, list(group))
    write_index(connection, nodes)
    connection.execute("DROP TABLE temp.node")
    connection.execute("COMMIT")
