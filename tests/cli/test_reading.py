import gzip
from pathlib import Path

ROWS = "yes,02134,3\nyes,02134,4\nno,10001,?\nno,10001,0\n"


def test_train_says_how_it_read_a_table_and_evaluate_needs_no_option_again(cli):
    names = set()
    for file in (Path("训练.csv.gz"), Path("测试.csv.gz")):
        file.write_bytes(gzip.compress(ROWS.encode()))
        trained = cli("train", file, "--positive-label", "yes", "--column-types", "1:category", "--json")
        names.add(name := trained.json()["model"])
    assert len(names) == 2
    assert "The label is column 0, counted from 0.\nCategories: columns 1.\n" in trained.err
    assert cli("evaluate", name, file, "--json").json()["summary"]["n_correct"] == 4

    Path("typo.csv").write_text("x,label\n1,1\n2,-1\n3o,1\n")
    assert "`--column-types x:category`" in cli("train", "typo.csv").err
