//! Where one file takes a lock, and for how long each guard may live.
//!
//! Invariant: the span given for a guard covers all of its true life. Where a
//! guard may have been kept, it is taken to have been.

use std::collections::BTreeSet;
use std::ops::Range;

use syn::visit::{self, Visit};
use syn::{Expr, Stmt};

use crate::macro_body;
use crate::outline::{name_of, range_of, segments};

const TAKERS: [&str; 7] = [
    "lock",
    "try_lock",
    "read",
    "try_read",
    "write",
    "try_write",
    "lock_owned",
];
/// Methods whose result is their receiver's guard.
const UNWRAPPERS: [&str; 8] = [
    "unwrap",
    "expect",
    "unwrap_or_else",
    "ok",
    "ok_or",
    "ok_or_else",
    "map_err",
    "into_inner",
];
/// Methods whose result is another handle to their receiver.
const HANDLES: [&str; 4] = ["clone", "as_ref", "deref", "borrow"];
/// Functions that give back the guard that they are given, or a part of it.
const KEEPERS: [&str; 8] = [
    "new",
    "map",
    "pin",
    "wait",
    "wait_while",
    "wait_timeout",
    "wait_timeout_while",
    "identity",
];

#[derive(Default)]
pub(crate) struct Guards {
    /// Where the lock is taken.
    pub taken: Vec<usize>,
    /// A call that ends in one of these spans runs under the lock.
    pub live: Vec<Range<usize>>,
    /// Where the lock itself is handed to a function that does not return its guard.
    pub escapes: Vec<usize>,
}

/// `accessors` return this lock's guard, and `lockers` that of a lock that they are given.
pub(crate) fn find(
    file: &syn::File,
    lock: &str,
    accessors: &BTreeSet<String>,
    lockers: &BTreeSet<String>,
) -> Guards {
    let mut walk = Walk {
        guards: Guards::default(),
        lock,
        accessors,
        lockers,
        handles: Vec::new(),
        holders: Vec::new(),
        temporaries_end: 0,
        function: 0..0,
    };
    walk.visit_file(file);
    walk.guards
}

struct Walk<'a> {
    guards: Guards,
    lock: &'a str,
    accessors: &'a BTreeSet<String>,
    lockers: &'a BTreeSet<String>,
    /// Variables that refer to the lock.
    handles: Vec<String>,
    /// Variables that hold a guard.
    holders: Vec<String>,
    temporaries_end: usize,
    function: Range<usize>,
}

fn variable(expression: &Expr) -> Option<String> {
    match expression {
        Expr::Path(path) => segments(&path.path).pop(),
        _ => None,
    }
}

fn bound_names(pattern: &syn::Pat) -> Vec<String> {
    struct Names(Vec<String>);
    impl Visit<'_> for Names {
        fn visit_pat_ident(&mut self, named: &syn::PatIdent) {
            self.0.push(name_of(&named.ident));
        }
    }
    let mut names = Names(Vec::new());
    names.visit_pat(pattern);
    names.0
}

/// The variable that `statement` drops.
fn dropped(statement: &Stmt) -> Option<String> {
    match statement {
        Stmt::Expr(Expr::Call(call), _) if variable(&call.func)? == "drop" => {
            variable(call.args.first()?)
        }
        _ => None,
    }
}

impl Walk<'_> {
    fn is_lock(&self, expression: &Expr) -> bool {
        match expression {
            Expr::Field(field) => {
                matches!(&field.member, syn::Member::Named(name) if name == self.lock)
            }
            Expr::Reference(inner) => self.is_lock(&inner.expr),
            Expr::Paren(inner) => self.is_lock(&inner.expr),
            Expr::Unary(inner) => self.is_lock(&inner.expr),
            Expr::MethodCall(call) => {
                HANDLES.iter().any(|name| call.method == name) && self.is_lock(&call.receiver)
            }
            Expr::Call(call) => {
                variable(&call.func).is_some_and(|name| name == "clone")
                    && call.args.iter().any(|it| self.is_lock(it))
            }
            // A guard is often given its lock's name.
            other => variable(other).is_some_and(|name| {
                (name == self.lock || self.handles.contains(&name)) && !self.holders.contains(&name)
            }),
        }
    }

    fn takes(&self, expression: &Expr) -> bool {
        let (name, on_lock) = match expression {
            Expr::MethodCall(call) => (
                Some(name_of(&call.method)),
                call.args.is_empty() && self.is_lock(&call.receiver),
            ),
            Expr::Call(call) => (
                variable(&call.func),
                call.args.iter().any(|argument| self.is_lock(argument)),
            ),
            _ => return false,
        };
        name.is_some_and(|name| {
            self.accessors.contains(&name)
                || on_lock && (TAKERS.contains(&name.as_str()) || self.lockers.contains(&name))
        })
    }

    /// Whether the value of `expression` may hold a guard, or borrow from one that it keeps alive.
    fn holds_guard(&self, expression: &Expr) -> bool {
        let any = |list: &syn::punctuated::Punctuated<Expr, _>| {
            list.iter().any(|it| self.holds_guard(it))
        };
        self.takes(expression)
            || match expression {
                Expr::Paren(inner) => self.holds_guard(&inner.expr),
                Expr::Try(inner) => self.holds_guard(&inner.expr),
                Expr::Await(inner) => self.holds_guard(&inner.base),
                Expr::Reference(inner) => self.borrows_temporary(&inner.expr),
                Expr::Tuple(tuple) => any(&tuple.elems),
                Expr::Array(array) => any(&array.elems),
                Expr::Struct(built) => built
                    .fields
                    .iter()
                    .any(|field| self.holds_guard(&field.expr)),
                Expr::Block(inner) => self.block_holds_guard(&inner.block),
                Expr::Match(choice) => {
                    let passes_on = |arm: &syn::Arm| {
                        variable(&arm.body).is_some_and(|it| bound_names(&arm.pat).contains(&it))
                    };
                    let from_scrutinee = self.holds_guard(&choice.expr);
                    choice
                        .arms
                        .iter()
                        .any(|arm| self.holds_guard(&arm.body) || from_scrutinee && passes_on(arm))
                }
                Expr::If(choice) => {
                    let otherwise = choice.else_branch.as_ref();
                    self.block_holds_guard(&choice.then_branch)
                        || otherwise.is_some_and(|(_, it)| self.holds_guard(it))
                }
                Expr::Call(call) => {
                    let keeps = |name: String| {
                        name.starts_with(char::is_uppercase) || KEEPERS.contains(&name.as_str())
                    };
                    variable(&call.func).is_some_and(keeps) && any(&call.args)
                }
                Expr::MethodCall(call) => {
                    UNWRAPPERS.iter().any(|name| call.method == name)
                        && self.holds_guard(&call.receiver)
                        || KEEPERS.iter().any(|name| call.method == name) && any(&call.args)
                }
                other => variable(other).is_some_and(|name| self.holders.contains(&name)),
            }
    }

    /// `let x = &lock.lock().field;` keeps the guard for as long as `x`.
    fn borrows_temporary(&self, place: &Expr) -> bool {
        match place {
            Expr::Field(field) => self.borrows_temporary(&field.base),
            Expr::Index(index) => self.borrows_temporary(&index.expr),
            Expr::Unary(inner) => self.borrows_temporary(&inner.expr),
            other => variable(other).is_none() && self.holds_guard(other),
        }
    }

    fn block_holds_guard(&self, block: &syn::Block) -> bool {
        let mut inner = Walk {
            guards: Guards::default(),
            handles: self.handles.clone(),
            holders: self.holders.clone(),
            function: 0..0,
            ..*self
        };
        for statement in &block.stmts {
            if let Stmt::Local(local) = statement {
                inner.bind(local);
            }
        }
        matches!(block.stmts.last(), Some(Stmt::Expr(tail, None)) if inner.holds_guard(tail))
    }

    /// Notes what the `let` binds. Returns the variables that now hold a guard.
    fn bind(&mut self, local: &syn::Local) -> Vec<String> {
        let names = bound_names(&local.pat);
        let value = local.init.as_ref().map(|init| &*init.expr);
        if value.is_some_and(|value| self.holds_guard(value)) {
            self.holders.extend(names.clone());
            return names;
        }
        if value.is_some_and(|value| self.is_lock(value)) {
            self.handles.extend(names.clone());
        }
        self.holders.retain(|holder| !names.contains(holder));
        Vec::new()
    }

    fn with_temporaries_until(&mut self, end: usize, visit: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.temporaries_end, end);
        visit(self);
        self.temporaries_end = outer;
    }
}

impl Visit<'_> for Walk<'_> {
    fn visit_signature(&mut self, signature: &syn::Signature) {
        // A parameter that is a guard does not name the lock, whatever it is called.
        self.holders.clear();
        self.handles.clear();
        self.function = 0..0;
        for input in &signature.inputs {
            if let syn::FnArg::Typed(typed) = input {
                let ty = quote::ToTokens::to_token_stream(&typed.ty).to_string();
                if ty.contains("Guard") || ty.contains("mut ") {
                    self.holders.extend(bound_names(&typed.pat));
                }
            }
        }
    }

    fn visit_block(&mut self, block: &syn::Block) {
        let whole = block.brace_token.span.join().byte_range();
        if !self.function.contains(&whole.start) {
            self.function = whole.clone();
        }
        let outer = (self.handles.clone(), self.holders.clone());
        for (index, statement) in block.stmts.iter().enumerate() {
            let end = range_of(statement).end;
            self.with_temporaries_until(end, |walk| walk.visit_stmt(statement));
            let Stmt::Local(local) = statement else {
                continue;
            };
            for holder in self.bind(local) {
                let rest = block.stmts[index + 1..].iter();
                let rebinds = |it: &&Stmt| matches!(it, Stmt::Local(it) if bound_names(&it.pat).contains(&holder));
                let drop = rest
                    .take_while(|it| !rebinds(it))
                    .find(|it| dropped(it).as_ref() == Some(&holder));
                self.guards
                    .live
                    .push(end..drop.map_or(whole.end, |drop| range_of(drop).start));
            }
        }
        (self.handles, self.holders) = outer;
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        macro_body::statements(call)
            .iter()
            .flatten()
            .for_each(|statement| self.visit_stmt(statement));
    }

    fn visit_expr(&mut self, expression: &Expr) {
        if self.takes(expression) {
            let range = range_of(expression);
            let name = match expression {
                Expr::MethodCall(call) => call.method.span().byte_range().start,
                _ => range.start,
            };
            self.guards.taken.push(name);
            self.guards.live.push(range.end..self.temporaries_end);
            return visit::visit_expr(self, expression);
        }
        let arguments = match expression {
            Expr::Call(call) if !self.is_lock(expression) => Some(&call.args),
            Expr::MethodCall(call) => Some(&call.args),
            _ => None,
        };
        for argument in arguments.into_iter().flatten() {
            let is_dropped = matches!(expression, Expr::Call(call) if variable(&call.func).is_some_and(|it| it == "drop"));
            if self.is_lock(argument) && !is_dropped {
                self.guards.escapes.push(range_of(argument).start);
            }
        }
        match expression {
            // Stored in a variable or a collection from an outer block, it may live to the end.
            Expr::Assign(assign)
                if self.holds_guard(&assign.right) && !self.holds_guard(&assign.left) =>
            {
                self.guards
                    .live
                    .push(range_of(expression).end..self.function.end);
            }
            Expr::MethodCall(call)
                if !self.holds_guard(expression)
                    && call.args.iter().any(|it| {
                        self.holds_guard(it)
                            && variable(it).is_none()
                            && !matches!(it, Expr::Reference(_))
                    }) =>
            {
                self.guards
                    .live
                    .push(range_of(expression).end..self.function.end);
            }
            Expr::If(choice)
                if !matches!(
                    *choice.cond,
                    Expr::Let(_)
                        | Expr::Binary(syn::ExprBinary {
                            op: syn::BinOp::And(_),
                            ..
                        })
                ) =>
            {
                self.with_temporaries_until(range_of(&choice.cond).end, |walk| {
                    walk.visit_expr(&choice.cond)
                });
                self.visit_block(&choice.then_branch);
                return choice
                    .else_branch
                    .iter()
                    .for_each(|(_, otherwise)| self.visit_expr(otherwise));
            }
            Expr::Closure(closure) => {
                let end = range_of(&closure.body).end;
                return self.with_temporaries_until(end, |walk| walk.visit_expr(&closure.body));
            }
            _ => {}
        }
        visit::visit_expr(self, expression);
    }

    fn visit_arm(&mut self, arm: &syn::Arm) {
        self.with_temporaries_until(range_of(arm).end, |walk| visit::visit_arm(walk, arm));
    }
}
