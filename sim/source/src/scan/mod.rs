//! One walk over a file, which lists every use of a name in it.
//!
//! Invariant: each path is listed once, with its role, and what a readable
//! macro holds is listed like any other code.

mod expressions;
mod macros;

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::rc::Rc;

use syn::visit::{self, Visit};
use syn::{Expr, Lit};

use crate::aliases::{self, Aliases, Path};
use crate::facts::{Facts, Role, Use};
use crate::literal;
use crate::outline::{name_of, segments, type_path};
use crate::span::range_of;

pub(crate) fn scan(syntax: &syn::File, file: usize, aliases: &Aliases) -> Facts {
    let mut scanner = Scanner {
        facts: Facts::default(),
        file,
        aliases,
        resolved: HashMap::new(),
        self_type: None,
        function: None,
        locals: Vec::new(),
    };
    scanner.visit_file(syntax);
    scanner.facts
}

struct Scanner<'a> {
    facts: Facts,
    file: usize,
    aliases: &'a Aliases,
    resolved: HashMap<Path, Rc<BTreeSet<Path>>>,
    self_type: Option<Path>,
    /// The function that a `return` leaves.
    function: Option<usize>,
    /// The variables in scope, with the closure that each holds.
    locals: Vec<(String, Option<Range<usize>>)>,
}

fn start(ident: &syn::Ident) -> usize {
    ident.span().byte_range().start
}

impl Scanner<'_> {
    fn meanings(&mut self, path: Path, at: usize) -> Rc<BTreeSet<Path>> {
        let meanings = self.resolved.entry(path).or_insert_with_key(|path| {
            let found = self
                .facts
                .tangle
                .is_none()
                .then(|| self.aliases.meanings(self.file, path.clone()));
            Rc::new(found.flatten().unwrap_or_else(|| {
                self.facts.tangle.get_or_insert(at);
                BTreeSet::new()
            }))
        });
        meanings.clone()
    }

    fn record(&mut self, role: Role, mut path: Path, range: Range<usize>) {
        if let (Some("Self"), Some(own)) = (path.first().map(String::as_str), &self.self_type) {
            path.splice(..1, own.iter().cloned());
        }
        let meanings = match role {
            Role::MethodCall { .. } | Role::Assignment(_) | Role::Local(_) => {
                Rc::new(BTreeSet::from([path]))
            }
            _ => self.meanings(path, range.start),
        };
        self.facts.uses.push(Use {
            role,
            meanings,
            range,
        });
    }

    fn path_use(
        &mut self,
        role: Role,
        qself: Option<&syn::QSelf>,
        path: &syn::Path,
        end: Option<usize>,
    ) {
        let Some(last) = path.segments.last() else {
            return;
        };
        let name = last.ident.span().byte_range();
        let range = name.start..end.unwrap_or(name.end);
        let mut written = segments(path);
        if let Some(qself) = qself {
            self.visit_type(&qself.ty);
            written.splice(..qself.position, type_path(&qself.ty).unwrap_or_default());
        }
        let is_expression = matches!(role, Role::Call(_) | Role::Value);
        let local = self
            .locals
            .iter()
            .rfind(|(local, _)| is_expression && written == [local.as_str()]);
        match (local, role) {
            (Some((_, None)), Role::Value) => {}
            (Some((_, closure)), _) => self.record(Role::Local(closure.clone()), written, range),
            (None, role) => self.record(role, written, range),
        }
        visit::visit_path(self, path);
    }

    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let outer = self.locals.len();
        visit(self);
        self.locals.truncate(outer);
    }

    fn constant(&mut self, name: &syn::Ident, value: &Expr) {
        self.facts
            .results
            .push((start(name), literal::values(value)));
    }

    fn function(
        &mut self,
        signature: &syn::Signature,
        body: Option<&syn::Block>,
        visit: impl FnOnce(&mut Self),
    ) {
        let at = start(&signature.ident);
        self.facts
            .results
            .push((at, body.map_or(Err(at), literal::block_values)));
        let outer = (self.function.replace(at), std::mem::take(&mut self.locals));
        visit(self);
        (self.function, self.locals) = outer;
    }
}

impl Visit<'_> for Scanner<'_> {
    fn visit_ident(&mut self, ident: &syn::Ident) {
        self.facts.identifiers.push((name_of(ident), start(ident)));
    }

    fn visit_lit(&mut self, literal: &Lit) {
        if matches!(literal, Lit::Str(_) | Lit::ByteStr(_) | Lit::CStr(_)) {
            self.facts
                .strings
                .push((literal::text(literal), literal.span().byte_range().start));
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.path_use(Role::Other, None, path, None);
    }

    fn visit_attribute(&mut self, attribute: &syn::Attribute) {
        self.attribute(attribute);
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        for import in aliases::leaves(&item.tree, &[]) {
            let span = import.name.map_or(item.use_token.span, |name| name.span());
            if !import.target.is_empty() {
                self.record(Role::Other, import.target, span.byte_range());
            }
        }
        visit::visit_item_use(self, item);
    }

    fn visit_item_impl(&mut self, item: &syn::ItemImpl) {
        let outer = std::mem::replace(&mut self.self_type, type_path(&item.self_ty));
        visit::visit_item_impl(self, item);
        self.self_type = outer;
    }

    fn visit_item_fn(&mut self, item: &syn::ItemFn) {
        self.function(&item.sig, Some(&item.block), |scanner| {
            visit::visit_item_fn(scanner, item)
        });
    }

    fn visit_impl_item_fn(&mut self, item: &syn::ImplItemFn) {
        self.function(&item.sig, Some(&item.block), |scanner| {
            visit::visit_impl_item_fn(scanner, item)
        });
    }

    fn visit_trait_item_fn(&mut self, item: &syn::TraitItemFn) {
        self.function(&item.sig, item.default.as_ref(), |scanner| {
            visit::visit_trait_item_fn(scanner, item)
        });
    }

    fn visit_item_const(&mut self, item: &syn::ItemConst) {
        self.constant(&item.ident, &item.expr);
        visit::visit_item_const(self, item);
    }

    fn visit_item_static(&mut self, item: &syn::ItemStatic) {
        self.constant(&item.ident, &item.expr);
        visit::visit_item_static(self, item);
    }

    fn visit_impl_item_const(&mut self, item: &syn::ImplItemConst) {
        self.constant(&item.ident, &item.expr);
        visit::visit_impl_item_const(self, item);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.macro_call(call, false);
    }

    fn visit_item_macro(&mut self, item: &syn::ItemMacro) {
        item.ident.iter().for_each(|name| self.visit_ident(name));
        self.macro_call(&item.mac, true);
    }

    fn visit_impl_item_macro(&mut self, item: &syn::ImplItemMacro) {
        self.macro_call(&item.mac, true);
    }

    fn visit_trait_item_macro(&mut self, item: &syn::TraitItemMacro) {
        self.macro_call(&item.mac, true);
    }

    fn visit_block(&mut self, block: &syn::Block) {
        self.scoped(|scanner| visit::visit_block(scanner, block));
    }

    fn visit_arm(&mut self, arm: &syn::Arm) {
        self.scoped(|scanner| visit::visit_arm(scanner, arm));
    }

    fn visit_pat(&mut self, pattern: &syn::Pat) {
        match pattern {
            syn::Pat::Path(path) => {
                self.path_use(Role::Other, path.qself.as_ref(), &path.path, None)
            }
            // A capital marks an imported variant or constant, which binds nothing.
            syn::Pat::Ident(named)
                if named.subpat.is_none()
                    && name_of(&named.ident).starts_with(char::is_uppercase) =>
            {
                self.visit_path(&named.ident.clone().into());
            }
            syn::Pat::Ident(named) => {
                self.locals.push((name_of(&named.ident), None));
                visit::visit_pat(self, pattern);
            }
            _ => visit::visit_pat(self, pattern),
        }
    }

    /// The value is visited before the pattern, which is not yet in scope there.
    fn visit_local(&mut self, local: &syn::Local) {
        local
            .init
            .iter()
            .for_each(|init| self.visit_local_init(init));
        let bound = self.locals.len();
        self.visit_pat(&local.pat);
        if let Some(Expr::Closure(closure)) = local.init.as_ref().map(|init| &*init.expr) {
            for (_, held) in &mut self.locals[bound..] {
                *held = Some(range_of(closure));
            }
        }
    }

    fn visit_expr(&mut self, expression: &Expr) {
        self.expression(expression);
    }
}
