//! Where one file takes a lock, and for how long each guard may live.
//!
//! Invariant: the span given for a guard covers all of its true life. Where a
//! guard may have been kept, it is taken to have been.

mod values;

use std::collections::BTreeSet;
use std::ops::Range;

use syn::visit::{self, Visit};
use syn::{Expr, Stmt};

use crate::macro_body;
use crate::outline::{name_of, segments};
use crate::parse::RustFile;
use crate::span::{self, range_of};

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
    file: &RustFile,
    lock: &str,
    accessors: &BTreeSet<String>,
    lockers: &BTreeSet<String>,
) -> Guards {
    let mut walk = Walk {
        guards: Guards::default(),
        text: &file.text,
        lock,
        accessors,
        lockers,
        handles: Vec::new(),
        holders: Vec::new(),
        temporaries_end: 0,
        function: 0..0,
    };
    walk.visit_file(&file.syntax);
    walk.guards
}

struct Walk<'a> {
    guards: Guards,
    text: &'a str,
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
        let whole = span::of_braces(&block.brace_token);
        if !self.function.contains(&whole.start) {
            let names = |name: &str| self.text[whole.clone()].contains(name);
            if !names(self.lock) && !self.accessors.iter().any(|name| names(name)) {
                return;
            }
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
