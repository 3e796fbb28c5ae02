use racelaw_mutants::Mutant;

use crate::*;

fn read(text: &str) -> Result<Vec<Mutant>, String> {
    let root = tempfile::tempdir().unwrap();
    write(root.path(), "laws/mutants/a.toml", text);
    read_mutants(root.path()).map_err(|error| error.to_string())
}

const HEAD: &str = "format = 1\nsource = 'src'\n";

#[test]
fn a_file_as_people_save_it_reads_like_a_clean_one() {
    let text = format!(
        "\u{feff}{HEAD}\n[z]\nlaws = ['k1', ' K1', 'K2']\nremove = 'f'\n[a]\nlaws = ['K3']\nremove = 'g'"
    );
    let mutants = read(&text.replace('\n', "\r\n")).unwrap();
    assert_eq!(mutants[0].laws, ["K1", "K2"]);
    let places: Vec<_> = mutants
        .iter()
        .map(|it| (it.name.as_str(), it.place.as_str()))
        .collect();
    assert_eq!(
        places,
        [
            ("z", "laws/mutants/a.toml:4"),
            ("a", "laws/mutants/a.toml:7")
        ]
    );
}

#[test]
fn a_wrong_file_is_refused_with_its_line_and_cause() {
    for (tables, line, cause) in [
        (
            "[m]\nlaws = ['K1']\nremov = 'f'",
            5,
            "unknown field `remov`",
        ),
        ("[m]\nremove = 'f'", 3, "names the laws"),
        (
            "[m]\nlaws = ['K1']\nreplace = 'f'",
            3,
            "[replace] make no edit",
        ),
        (
            "[m]\nlaws = ['K1']\nremove = 'f'\nnth = 2",
            3,
            "[remove, nth] make no edit",
        ),
        (
            "[m]\nlaws = ['K1']\nremove = 'f'\n[[m.also]]\nlaws = []",
            6,
            "belong to the mutant",
        ),
        (
            "['../m']\nlaws = ['K1']\nremove = 'f'",
            3,
            "no name for a mutant",
        ),
        (
            "[m]\nlaws = ['K1']\nremove = 'f'\n[M]\nlaws = ['K1']\nremove = 'f'",
            6,
            "is taken",
        ),
    ] {
        let error = read(&format!("{HEAD}{tables}")).unwrap_err();
        assert!(
            error.starts_with(&format!("laws/mutants/a.toml:{line}: ")) && error.contains(cause),
            "{error}"
        );
    }
    assert!(read("[m]").unwrap_err().contains("`format = 1`"));
    assert!(
        read("format = 2\n[m]\nnew = 1")
            .unwrap_err()
            .contains("has format 2")
    );
    assert!(read(HEAD).unwrap_err().contains("there are no mutants"));
    assert!(read(&" ".repeat(2 << 20)).unwrap_err().contains("at most"));
}
