//! The role that an expression gives to the names in it.

use syn::visit::{self, Visit};
use syn::{BinOp, Expr};

use super::{Scanner, start};
use crate::facts::Role;
use crate::literal::{self, Values};
use crate::outline::name_of;
use crate::span::range_of;

fn assigns(operator: BinOp) -> bool {
    use BinOp::*;
    matches!(
        operator,
        AddAssign(_)
            | SubAssign(_)
            | MulAssign(_)
            | DivAssign(_)
            | RemAssign(_)
            | BitXorAssign(_)
            | BitAndAssign(_)
            | BitOrAssign(_)
            | ShlAssign(_)
            | ShrAssign(_)
    )
}

impl Scanner<'_> {
    pub(super) fn expression(&mut self, expression: &Expr) {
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
            Expr::Binary(binary) if assigns(binary.op) => {
                self.assignment(&binary.left, Err(range_of(&binary.op).start));
                visit::visit_expr(self, expression);
            }
            // Whoever gets the borrow can write anything through it.
            Expr::Reference(borrow) if borrow.mutability.is_some() => {
                self.assignment(&borrow.expr, Err(range_of(&borrow.and_token).start));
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
