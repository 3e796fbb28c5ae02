//! Queries about what types and traits declare, and where types are built.

use crate::facts::{Role, Use};
use crate::outline::{Item, Kind};
use crate::source::At;
use crate::{Findings, Source, SourceError};

impl Source {
    /// The variants that the enum declares.
    pub fn variants(&self, name: &str) -> Result<Findings, SourceError> {
        let (file, item) = self.item("enum", name, &[Kind::Enum])?;
        Ok(self.findings_anywhere(
            format!("the variants of `{name}`"),
            self.members(file, item, Kind::Variant),
        ))
    }

    /// The named fields that the struct or variant declares.
    pub fn fields(&self, name: &str) -> Result<Findings, SourceError> {
        let (file, item) = self.item("struct", name, &[Kind::Struct, Kind::Variant])?;
        Ok(self.findings_anywhere(
            format!("the fields of `{name}`"),
            self.members(file, item, Kind::Field),
        ))
    }

    /// The methods of a trait, of an impl (`"Trait for Type"`, `"impl Type"`), or of all impls for a type.
    pub fn methods(&self, name: &str) -> Result<Findings, SourceError> {
        let names_impl = self
            .items()
            .any(|(_, item)| item.kind == Kind::Impl && item.is_named(name));
        let blocks: Vec<_> = if names_impl {
            self.items()
                .filter(|(_, item)| item.kind == Kind::Impl && item.is_named(name))
                .collect()
        } else {
            match self.item(
                "trait, impl or type",
                name,
                &[Kind::Trait, Kind::Struct, Kind::Enum],
            )? {
                declared @ (
                    _,
                    Item {
                        kind: Kind::Trait, ..
                    },
                ) => vec![declared],
                (_, declared) => {
                    self.refuse_declaring_macros(declared.name(), |_, names| {
                        names(declared.name())
                    })?;
                    self.items()
                        .filter(|(_, item)| {
                            item.kind == Kind::Impl && item.name() == declared.name()
                        })
                        .collect()
                }
            }
        };
        self.refuse_declaring_macros("a method", |at, _| {
            let is_member = self.function_at(at).is_none();
            is_member
                && blocks
                    .iter()
                    .any(|(file, block)| *file == at.file && block.range.contains(&at.offset))
        })?;
        let methods = blocks
            .iter()
            .flat_map(|&(file, block)| self.members(file, block, Kind::Function));
        Ok(self.findings_anywhere(format!("the methods of `{name}`"), methods))
    }

    /// Where the enum's variants, or the struct, are built. Patterns do not count.
    pub fn constructed(&self, name: &str) -> Result<Findings, SourceError> {
        let (file, item) = self.item("enum or struct", name, &[Kind::Enum, Kind::Struct])?;
        self.refuse_macros_naming(item.name())?;
        let own = item.name().to_owned();
        let shapes: Vec<Vec<String>> = match item.kind {
            Kind::Enum => self
                .members(file, item, Kind::Variant)
                .map(|(_, variant)| vec![own.clone(), variant])
                .collect(),
            _ => vec![vec![own]],
        };
        let builds = |used: &Use| {
            matches!(
                used.role,
                Role::Call(_) | Role::Value | Role::Literal { .. }
            )
        };
        let found = self
            .uses()
            .filter(|(_, used)| builds(used))
            .filter_map(|(at, used)| {
                let shape = shapes
                    .iter()
                    .find(|shape| used.meanings.iter().any(|path| path.ends_with(shape)))?;
                Some((at, shape.last()?.clone()))
            });
        Ok(self.findings(format!("the constructions of `{name}`"), found))
    }

    fn members<'a>(
        &'a self,
        file: usize,
        container: &'a Item,
        kind: Kind,
    ) -> impl Iterator<Item = (At, String)> {
        let items = &self.code.files[file].items;
        let within = move |item: &&Item| {
            item.parent
                .is_some_and(|parent| std::ptr::eq(&items[parent], container))
        };
        let members = items
            .iter()
            .filter(within)
            .filter(move |item| item.kind == kind);
        members.map(move |item| (At::new(file, item.name_at), item.name().to_owned()))
    }

    /// Fails on a macro among items that `matters`, given its place and a test of what it names.
    fn refuse_declaring_macros(
        &self,
        hidden: &str,
        matters: impl Fn(At, &dyn Fn(&str) -> bool) -> bool,
    ) -> Result<(), SourceError> {
        for (file, call) in self.facts(|facts| &facts.macros) {
            let at = At::new(file, call.at);
            if call.declares && matters(at, &|name| call.names.contains(name)) {
                return Err(self.opaque(file, call, hidden));
            }
        }
        Ok(())
    }
}
