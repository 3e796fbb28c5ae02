//! One walk over a file, which lists every use of a name in it.
//!
//! Invariant: each path is listed once, with its role, and what a readable
//! macro holds is listed like any other code.

use std::collections::BTreeSet;
use std::ops::Range;

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Expr, Lit};

use crate::aliases::{self, Aliases, Path};
use crate::facts::{Facts, MacroCall, Role, Use};
use crate::literal::{self, Values};
use crate::macro_body;
use crate::outline::{name_of, range_of, segments, type_path};

pub(crate) fn scan(syntax: &syn::File, file: usize, aliases: &Aliases) -> Facts {
    let mut scanner = Scanner {
        facts: Facts::default(),
        file,
        aliases,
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
    fn record(&mut self, role: Role, mut path: Path, range: Range<usize>) {
        if let (Some("Self"), Some(own)) = (path.first().map(String::as_str), &self.self_type) {
            path.splice(..1, own.iter().cloned());
        }
        let meanings = match role {
            Role::MethodCall { .. } | Role::Assignment(_) | Role::Local(_) => {
                BTreeSet::from([path])
            }
            _ => self.aliases.meanings(self.file, path),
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

    /// Lists what can be known of tokens whose grammar is unknown.
    fn raw_tokens(&mut self, tokens: TokenStream) {
        let mut path = Path::new();
        let mut colons = 0;
        for token in tokens {
            match token {
                TokenTree::Punct(punct) if punct.as_char() == ':' => {
                    colons += 1;
                    continue;
                }
                TokenTree::Ident(ident) => {
                    if colons != 2 {
                        path.clear();
                    }
                    path.push(name_of(&ident));
                    self.record(Role::Other, path.clone(), ident.span().byte_range());
                    self.visit_ident(&ident);
                }
                TokenTree::Group(group) => self.raw_tokens(group.stream()),
                TokenTree::Literal(literal) => self.visit_lit(&Lit::new(literal)),
                TokenTree::Punct(_) => {}
            }
            colons = 0;
        }
    }

    fn macro_call(&mut self, call: &syn::Macro, declares: bool) {
        let Some(last) = call.path.segments.last() else {
            return;
        };
        let (name, at) = (name_of(&last.ident), start(&last.ident));
        if name == "include" {
            self.facts.inclusions.push((None, at));
        }
        self.visit_path(&call.path);
        let first_use = self.facts.uses.len();
        // Among items, what parses as Rust may still mean anything.
        let statements =
            macro_body::statements(call).filter(|_| !declares || name == "thread_local");
        match &statements {
            Some(statements) => {
                self.scoped(|scanner| statements.iter().for_each(|it| scanner.visit_stmt(it)))
            }
            None => self.raw_tokens(call.tokens.clone()),
        }
        let meanings = self.facts.uses[first_use..]
            .iter()
            .flat_map(|used| &used.meanings);
        let names = meanings.flatten().cloned().collect();
        self.facts.macros.push(MacroCall {
            name,
            at,
            names,
            readable: statements.is_some(),
            declares,
        });
    }

    fn assignment(&mut self, target: &Expr, values: Values) {
        if let Expr::Field(syn::ExprField {
            member: syn::Member::Named(field),
            ..
        }) = target
        {
            self.record(
                Role::Assignment(values),
                vec![name_of(field)],
                field.span().byte_range(),
            );
        }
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
        let at = attribute.pound_token.span.byte_range().start;
        match &attribute.meta {
            meta if meta.path().is_ident("doc") => {}
            syn::Meta::NameValue(pair) if pair.path.is_ident("path") => {
                let file = literal::values(&pair.value)
                    .ok()
                    .and_then(|mut values| values.pop());
                self.facts.inclusions.push((file.map(|(file, _)| file), at));
            }
            syn::Meta::List(list) => {
                let first = list.tokens.clone().into_iter();
                let first = first.take_while(
                    |token| !matches!(token, TokenTree::Punct(p) if p.as_char() == ','),
                );
                let first = first.collect::<TokenStream>().to_string();
                let names = self.aliases.meanings(self.file, segments(&list.path));
                for name in names
                    .iter()
                    .filter_map(|path| path.last())
                    .collect::<BTreeSet<_>>()
                {
                    self.facts
                        .attributes
                        .push((name.clone(), first.clone(), at));
                }
                self.raw_tokens(list.tokens.clone());
            }
            meta => self.visit_meta(meta),
        }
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
        self.facts
            .results
            .push((start(&item.ident), literal::values(&item.expr)));
        visit::visit_item_const(self, item);
    }

    fn visit_item_static(&mut self, item: &syn::ItemStatic) {
        self.facts
            .results
            .push((start(&item.ident), literal::values(&item.expr)));
        visit::visit_item_static(self, item);
    }

    fn visit_impl_item_const(&mut self, item: &syn::ImplItemConst) {
        self.facts
            .results
            .push((start(&item.ident), literal::values(&item.expr)));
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
        match expression {
            Expr::Path(path) => self.path_use(Role::Value, path.qself.as_ref(), &path.path, None),
            Expr::Call(call) => {
                let end = Some(call.paren_token.span.close().byte_range().end);
                let role = Role::Call(call.args.iter().map(literal::values).collect());
                match &*call.func {
                    Expr::Path(path) => self.path_use(role, path.qself.as_ref(), &path.path, end),
                    other => self.visit_expr(other),
                }
                call.args
                    .iter()
                    .for_each(|argument| self.visit_expr(argument));
            }
            Expr::MethodCall(call) => {
                let on_self =
                    matches!(&*call.receiver, Expr::Path(path) if path.path.is_ident("self"));
                let role = Role::MethodCall {
                    arguments: call.args.iter().map(literal::values).collect(),
                    self_type: self
                        .self_type
                        .as_ref()
                        .filter(|_| on_self)
                        .and_then(|path| path.last().cloned()),
                };
                let end = call.paren_token.span.close().byte_range().end;
                self.record(role, vec![name_of(&call.method)], start(&call.method)..end);
                visit::visit_expr(self, expression);
            }
            Expr::Struct(built) => {
                let fields = built.fields.iter().filter_map(|field| match &field.member {
                    syn::Member::Named(name) => Some((name_of(name), literal::values(&field.expr))),
                    syn::Member::Unnamed(_) => None,
                });
                let rest = built.rest.as_ref().map(|rest| range_of(rest).start);
                let role = Role::Literal {
                    fields: fields.collect(),
                    rest,
                };
                self.path_use(role, built.qself.as_ref(), &built.path, None);
                built
                    .fields
                    .iter()
                    .for_each(|field| self.visit_field_value(field));
                built.rest.iter().for_each(|rest| self.visit_expr(rest));
            }
            Expr::Assign(assign) => {
                self.assignment(&assign.left, literal::values(&assign.right));
                visit::visit_expr(self, expression);
            }
            Expr::Binary(syn::ExprBinary {
                left,
                op: op @ syn::BinOp::AddAssign(_),
                ..
            }) => {
                self.assignment(left, Err(range_of(op).start));
                visit::visit_expr(self, expression);
            }
            Expr::Return(exit) => {
                let returned = self.function.zip(exit.expr.as_deref().map(literal::values));
                self.facts.results.extend(returned);
                visit::visit_expr(self, expression);
            }
            Expr::Let(test) => {
                self.visit_expr(&test.expr);
                self.visit_pat(&test.pat);
            }
            Expr::If(choice) => {
                self.scoped(|scanner| {
                    scanner.visit_expr(&choice.cond);
                    scanner.visit_block(&choice.then_branch);
                });
                choice
                    .else_branch
                    .iter()
                    .for_each(|(_, otherwise)| self.visit_expr(otherwise));
            }
            Expr::ForLoop(each) => self.scoped(|scanner| {
                scanner.visit_expr(&each.expr);
                scanner.visit_pat(&each.pat);
                scanner.visit_block(&each.body);
            }),
            Expr::Closure(_) | Expr::Async(_) => {
                let function = self.function.take();
                self.scoped(|scanner| visit::visit_expr(scanner, expression));
                self.function = function;
            }
            Expr::While(_) | Expr::Macro(_) => {
                self.scoped(|scanner| visit::visit_expr(scanner, expression))
            }
            _ => visit::visit_expr(self, expression),
        }
    }
}
