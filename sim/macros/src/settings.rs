//! The arguments of `#[law(..)]`.
//!
//! Invariant: a setting that would have no effect is an error.

use proc_macro2::{TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::{Error, Ident, LitStr, Result, Token};

const FLAGS: [&str; 3] = ["once", "prove", "seams_only"];
const NUMBERS: [&str; 6] = [
    "schedules",
    "faults",
    "stalls",
    "max_steps",
    "stack_size",
    "timeout",
];

pub(crate) struct Settings {
    pub id: Ident,
    pub part: Option<LitStr>,
    /// The strategy that generates the function's argument.
    pub inputs: Option<TokenStream>,
    /// Each setting given, with the value of its field in `racelaw`'s `Settings`.
    pub fields: Vec<(Ident, TokenStream)>,
}

impl Settings {
    pub fn once(&self) -> bool {
        self.fields.iter().any(|(name, _)| name == "once")
    }
}

impl Parse for Settings {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let mut settings = Self {
            id: id(input)?,
            part: None,
            inputs: None,
            fields: Vec::new(),
        };
        let mut given = Vec::new();
        while !input.is_empty() {
            input.parse::<Token![,]>()?;
            if input.is_empty() {
                break;
            }
            let name: Ident = input.parse()?;
            if given.contains(&name) {
                return Err(Error::new(name.span(), format!("`{name}` is given twice")));
            }
            given.push(name.clone());
            if name == "part" {
                settings.part = Some(part(value(&name, input)?)?);
            } else if name == "inputs" {
                settings.inputs = Some(value(&name, input)?);
            } else {
                let field = field(&name, input)?;
                settings.fields.push((name, field));
            }
        }
        if let Some(prove) = given
            .iter()
            .find(|name| *name == "prove" && settings.inputs.is_some())
        {
            return Err(Error::new(
                prove.span(),
                "a law with generated `inputs` is at best sampled",
            ));
        }
        let simulated = |name: &&Ident| !["once", "part", "timeout"].iter().any(|own| *name == own);
        match given.iter().find(simulated) {
            Some(name) if settings.once() => {
                let message = format!("`{name}` has no effect: a `once` part is not simulated");
                Err(Error::new(name.span(), message))
            }
            _ => Ok(settings),
        }
    }
}

fn id(input: ParseStream<'_>) -> Result<Ident> {
    let span = input.span();
    let well_formed = |id: &Ident| {
        let text = id.to_string();
        let digits = text.trim_start_matches(|c: char| c.is_ascii_uppercase());
        digits
            .parse::<u32>()
            .is_ok_and(|number| number.to_string() == digits)
    };
    let message = "a law starts with its id, capital letters and then a number: #[law(B1)]";
    let id = input.parse().ok().filter(well_formed);
    id.ok_or_else(|| Error::new(span, message))
}

fn part(value: TokenStream) -> Result<LitStr> {
    let name: LitStr = syn::parse2(value)?;
    let text = name.value();
    let safe = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    if text.starts_with(|c: char| c.is_ascii_alphanumeric()) && text.chars().all(safe) {
        return Ok(name);
    }
    let message = "a part's name goes into replay commands: use letters, digits, `-` and `_`";
    Err(Error::new(name.span(), message))
}

fn field(name: &Ident, input: ParseStream<'_>) -> Result<TokenStream> {
    if FLAGS.iter().any(|flag| name == flag) {
        if input.peek(Token![=]) {
            return Err(input.error(format!("`{name}` takes no value")));
        }
        Ok(quote!(true))
    } else if NUMBERS.iter().any(|number| name == number) {
        let number = value(name, input)?;
        Ok(quote_spanned!(name.span()=> ::core::option::Option::Some(#number)))
    } else if name == "strategy" {
        let variant: Ident = syn::parse2(value(name, input)?)?;
        Ok(quote!(::racelaw::Strategy::#variant))
    } else {
        let known = [&["part", "inputs", "strategy"][..], &FLAGS, &NUMBERS]
            .concat()
            .join(", ");
        Err(Error::new(
            name.span(),
            format!("unknown setting `{name}`; there are: {known}"),
        ))
    }
}

/// Everything between `=` and the next comma.
fn value(name: &Ident, input: ParseStream<'_>) -> Result<TokenStream> {
    let mut value = TokenStream::new();
    if input.parse::<Option<Token![=]>>()?.is_some() {
        while !input.is_empty() && !input.peek(Token![,]) {
            value.extend([input.parse::<TokenTree>()?]);
        }
    }
    if value.is_empty() {
        return Err(Error::new(
            name.span(),
            format!("`{name}` needs a value: {name} = .."),
        ));
    }
    Ok(value)
}
