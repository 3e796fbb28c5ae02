//! Names for tasks and objects: the one given, else the one in the source, else a noun.

use std::collections::BTreeMap;
use std::fs;

use crate::op::{ObjectId, OpKind, Site, TaskId};
use crate::world::{Noun, World};

pub(super) struct Names {
    tasks: Vec<String>,
    objects: Vec<String>,
}

/// The source files read so far. A file that is not at hand gives no names.
#[derive(Default)]
struct Sources(BTreeMap<&'static str, Vec<String>>);

impl Sources {
    /// The variable, static or field that the expression at `site` is given to.
    fn binding_at(&mut self, site: Site) -> Option<String> {
        let lines = self.0.entry(site.file()).or_insert_with(|| {
            // The compiler's paths start at the workspace, and tests run in their package.
            let here = std::env::current_dir().unwrap_or_default();
            let text = here
                .ancestors()
                .find_map(|folder| fs::read_to_string(folder.join(site.file())).ok());
            text.unwrap_or_default()
                .lines()
                .map(str::to_owned)
                .collect()
        });
        let line = lines.get((site.line() as usize).checked_sub(1)?)?;
        binding_before(
            &line
                .chars()
                .take((site.column() as usize).saturating_sub(1))
                .collect::<String>(),
        )
    }
}

fn binding_before(code: &str) -> Option<String> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let code = code.replace("::", "__");
    let code = code.rsplit(';').next()?;
    let (declaration, value) = code.split_once('=').unwrap_or(("", code));
    let field = value
        .rsplit_once(':')
        .filter(|(before, _)| !before.contains('|'));
    let name = match field {
        Some((before, _)) => before.rsplit(|c| !is_word(c)).next()?,
        None => {
            let mut words = declaration
                .split([' ', ':'])
                .skip_while(|word| !matches!(*word, "let" | "static"));
            words.find(|word| !matches!(*word, "let" | "static" | "mut"))?
        }
    };
    (name.chars().all(is_word) && !name.trim_matches('_').is_empty()).then(|| name.to_owned())
}

/// Numbers the names that occur more than once.
fn tell_apart(names: &mut [String]) {
    let mut counts = BTreeMap::<String, (usize, usize)>::new();
    for name in names.iter() {
        counts.entry(name.clone()).or_default().0 += 1;
    }
    for name in names.iter_mut().filter(|name| !name.is_empty()) {
        if let Some((_, seen)) = counts.get_mut(name).filter(|(total, _)| *total > 1) {
            *seen += 1;
            *name = format!("{name} {seen}");
        }
    }
}

fn noun(noun: Noun) -> &'static str {
    match noun {
        Noun::Lock => "lock",
        Noun::Queue => "queue for lock",
        Noun::Atomic => "atomic",
        Noun::Condvar => "condvar",
        Noun::Barrier => "barrier",
        Noun::Channel => "channel",
        Noun::Object | Noun::Task(_) => "object",
    }
}

impl Names {
    pub fn of(world: &World) -> Self {
        let mut sources = Sources::default();
        let mut polled = vec![false; world.tasks.len()];
        for event in world
            .log
            .events
            .iter()
            .filter(|event| event.op.kind == OpKind::Poll)
        {
            polled[event.task.index()] = true;
        }
        let task_name = |task: TaskId| match &*world[task].name {
            "" => sources.binding_at(world[task].origin).unwrap_or(
                if polled[task.index()] {
                    "task"
                } else {
                    "thread"
                }
                .into(),
            ),
            given => given.escape_debug().to_string(),
        };
        let mut tasks: Vec<_> = world.task_ids().map(task_name).collect();
        tell_apart(&mut tasks);

        let object_name = |object: &crate::world::Object| match (object.noun, object.name) {
            (Noun::Task(_), _) => String::new(),
            (kind, "") => match sources.binding_at(object.origin) {
                Some(name) => format!("{} {name:?}", noun(kind)),
                None => noun(kind).to_owned(),
            },
            (kind, given) => format!("{} {given:?}", noun(kind)),
        };
        let first = ObjectId::UNSEEN.index() + 1;
        let mut objects: Vec<_> = vec![String::new(); first];
        objects.extend(world.objects[first..].iter().map(object_name));
        tell_apart(&mut objects);
        for (name, object) in objects.iter_mut().zip(&world.objects) {
            if let Noun::Task(task) = object.noun {
                name.clone_from(&tasks[task.index()]);
            }
        }
        Self { tasks, objects }
    }

    pub fn task(&self, task: TaskId) -> &str {
        &self.tasks[task.index()]
    }

    /// An object with its noun, such as `lock "table"`.
    pub fn in_full(&self, object: ObjectId) -> &str {
        &self.objects[object.index()]
    }

    /// An object, for a sentence whose verb already says what it is.
    pub fn object(&self, object: ObjectId) -> &str {
        let full = self.in_full(object);
        full.find('"').map_or(full, |quote| &full[quote..])
    }
}

#[cfg(test)]
mod tests {
    use super::binding_before;

    #[test]
    fn a_name_is_taken_from_the_nearest_binding() {
        let name = |code| binding_before(code);
        assert_eq!(
            name("    let mut total = Arc::new(").as_deref(),
            Some("total")
        );
        assert_eq!(
            name("static HITS: sync::Mutex<u8> = ").as_deref(),
            Some("HITS")
        );
        assert_eq!(
            name("let bank = Bank { open: true, vault: Arc::new(").as_deref(),
            Some("vault")
        );
        assert_eq!(name("let first = 1; work("), None);
        assert_eq!(name("let (a, b) = ("), None);
        assert_eq!(name("let _ = "), None);
    }
}
