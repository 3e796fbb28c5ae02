//! A generated crate: for each product one function, one law, one plain test and one mutant.
//!
//! It has no profile overrides, so in the dev profile the engine is not optimised.

use std::path::Path;

use xshell::{Result, Shell};

use crate::put;

const PRODUCTS_IN_A_FILE: usize = 10;

const LIBRARY: &str = "pub type Shelf = racelaw::sync::Mutex<u32>;
pub fn reorder() {}
";

/// Two clerks restock one shelf at once.
const RACE: &str = "
fn both_land(restock: fn(&shop::Shelf), amount: u32) {
    let shelf = shop::Shelf::new(0);
    racelaw::thread::scope(|scope| {
        scope.spawn(|| restock(&shelf));
        restock(&shelf);
    });
    assert_eq!(*shelf.lock().unwrap(), 2 * amount);
}
";

const SOURCE_LAWS: &str = r#"
/// No shelf is locked while more stock is ordered.
#[racelaw::law(S1, once)]
fn ordering_holds_no_lock() {
    let source = racelaw::source::Source::read("src").unwrap();
    source.held_across("shelf", "reorder").unwrap().assert_none();
    assert!(!source.calls("reorder").unwrap().is_empty());
}
/// Nothing is asked.
#[racelaw::law(S2, once)]
fn nothing() {}
racelaw::main!();
"#;

/// Writes the crate into the folder of `shell`.
pub fn write(shell: &Shell, repository: &Path, products: usize) -> Result<()> {
    let racelaw = repository.join("sim/racelaw");
    let manifest = format!(
        "[package]\nname = 'shop{products}'\nedition = '2024'\n[lib]\nname = 'shop'\n[workspace]\n\
         [dependencies]\nracelaw = {{ path = {racelaw:?}, features = ['source'] }}\n\
         [[test]]\nname = 'laws'\nharness = false\n"
    );
    put(shell, "Cargo.toml", manifest)?;
    if !shell.path_exists("Cargo.lock") {
        shell.copy_file(repository.join("Cargo.lock"), "Cargo.lock")?;
    }
    let numbers: Vec<usize> = (1..=products).collect();
    let mut library = LIBRARY.to_owned();
    for (aisle, numbers) in numbers.chunks(PRODUCTS_IN_A_FILE).enumerate() {
        library += &format!("mod aisle{aisle};\npub use aisle{aisle}::*;\n");
        put(
            shell,
            format!("src/aisle{aisle}.rs"),
            each(numbers, function),
        )?;
    }
    put(shell, "src/lib.rs", library)?;
    put(
        shell,
        "tests/laws.rs",
        each(&numbers, law) + RACE + SOURCE_LAWS,
    )?;
    put(shell, "tests/plain.rs", each(&numbers, plain_test) + RACE)?;
    let mutants = "format = 1\nsource = 'src'\n".to_owned() + &each(&numbers, mutant);
    put(shell, "mutants/shop.toml", mutants)
}

fn each(numbers: &[usize], text: fn(usize) -> String) -> String {
    numbers.iter().copied().map(text).collect()
}

fn function(number: usize) -> String {
    format!(
        "pub fn restock{number}(shelf: &crate::Shelf) {{
    let is_low = *shelf.lock().unwrap() < {number};
    if is_low {{
        crate::reorder();
    }}
    *shelf.lock().unwrap() += {number};
}}\n"
    )
}

fn law(number: usize) -> String {
    format!(
        "/// Two deliveries of product {number} both land.\n#[racelaw::law(R{number})]\n\
         fn product{number}() {{ both_land(shop::restock{number}, {number}) }}\n"
    )
}

fn plain_test(number: usize) -> String {
    format!(
        "#[test]\nfn product{number}() {{ racelaw::check(|| both_land(shop::restock{number}, {number})) }}\n"
    )
}

fn mutant(number: usize) -> String {
    format!(
        "[lost-delivery-{number}]\nlaws = ['R{number}']\nin = 'restock{number}'\n\
         replace = '*shelf.lock().unwrap() += ...;'\n\
         with = 'let seen = *shelf.lock().unwrap(); *shelf.lock().unwrap() = seen + {number};'\n"
    )
}
