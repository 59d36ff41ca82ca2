from pathlib import Path


def test_each_column_is_shown_with_its_type_and_first_values(cli):
    Path("rows.csv").write_text("x,plan,label\n1.5,gold,1\n?,basic,-1\n3,gold,1\n4,gold,1\n")
    code, out, err = cli("preview", "rows.csv")
    assert (code, "4 rows" in err, "store" in err) == (0, True, False)
    assert [line.split(maxsplit=3) for line in out.splitlines()[1:]] == [
        ["x", "number", "1", "1.5, -, 3"],
        ["plan", "category", "0", "gold, basic, gold"],
    ]
