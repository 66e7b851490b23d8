//! Seeded templates, well formed or not: each gives a value or a located error, and never a panic.

use fastrand::Rng;
use jinja::has_template;

use crate::{Site, readings};

const ATOMS: &str = "domain port names labels providers release nothing blank nowhere broken \
    groups hostvars vars omit network 0 -1 2 1.5 1e999 9223372036854775807 -9223372036854775808 \
    170141183460469231731687303715884105727 'é' '%s' '{}' '(' '\\1' 'map' [] {} true";

const OPERATORS: &str = "+ - * / // % ** ~ == < in and or";

const FILTERS: &str = "abs attr b64decode b64encode basename batch bool combine default \
    dict2items dictsort difference dirname extract first flatten float format from_json from_yaml \
    groupby indent int ipaddr items items2dict join last length list map max quote regex_findall \
    regex_replace regex_search reject replace reverse round selectattr slice sort string sum \
    json_query hash ternary title to_json to_nice_json to_yaml trim union unique urlencode version zip";

const METHODS: &str =
    "count find format get index items join replace rsplit split startswith strip";

fn pick(rng: &mut Rng, words: &'static str) -> &'static str {
    rng.choice(Vec::from_iter(words.split_whitespace())).unwrap()
}

fn expression(rng: &mut Rng, depth: usize) -> String {
    if depth == 0 {
        return pick(rng, ATOMS).to_owned();
    }
    let a = expression(rng, depth - 1);
    let [b, c] = [(); 2].map(|()| pick(rng, ATOMS));
    let arguments = [b, c][..rng.usize(..3)].join(", ");
    match rng.u8(..9) {
        0 => format!("({a} {} {b})", pick(rng, OPERATORS)),
        1 => format!("({a})[{b}]"),
        2 => format!("({a})[{b}::{c}]"),
        3 => format!("[{a}, {{{b}: {c}}}]"),
        4 => format!("({a}).{}({arguments})", pick(rng, METHODS)),
        _ => format!("({a} | {}({arguments}))", pick(rng, FILTERS)),
    }
}

/// Whether it renders.
fn check(site: &Site, template: &str) -> bool {
    let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| site.render(template)));
    match result.unwrap_or_else(|_| panic!("{template} panics")) {
        Ok(var) => {
            assert!(!has_template(&var), "{template}");
            true
        }
        Err(error) => {
            assert!(!error.message.is_empty() && error.location.text().contains('='), "{template}");
            false
        }
    }
}

#[test]
fn random_expressions_never_panic() {
    let (site, mut rng) = (Site::example(), Rng::with_seed(1));
    let templates = (0..3000).map(|n| format!("{{{{ {} }}}}", expression(&mut rng, 1 + n % 3)));
    let rendered = templates.filter(|template| check(&site, template)).count();
    assert!(rendered > 200, "only {rendered} render, so little is exercised");
}

#[test]
fn damaged_templates_never_panic() {
    let (site, mut rng) = (Site::example(), Rng::with_seed(2));
    let marks = Vec::from_iter("{}%#'\"\\|()[].,:-9 é\n\0".chars());
    for (template, _) in readings::table().cycle().take(3000) {
        let mut chars = Vec::from_iter(template.chars());
        for _ in 0..rng.usize(1..3) {
            let at = rng.usize(..chars.len());
            chars.splice(at..at + rng.usize(..2), [*rng.choice(&marks).unwrap()]);
        }
        check(&site, &String::from_iter(chars));
    }
}

#[test]
fn deep_templates_never_overflow_the_stack() {
    let site = Site::example();
    for count in [60, 140, 600, 1300, 4000, 100_000] {
        let many = |text: &str| text.repeat(count);
        for expression in [
            format!("{}1{}", many("("), many(")")),
            format!("{}1{}", many("["), many("]")),
            format!("{}port", many("-")),
            format!("{}port", many("not ")),
            format!("labels{}", many(".a")),
            format!("port{}", many("|int")),
            format!("port{}", many("+port")),
            format!("{}1", many("1 if blank else ")),
            format!("'a'|map({}'upper')", many("'map',")),
            format!("'{}{}'|from_json", many("["), many("]")),
            format!("'{}{}'|from_yaml|to_yaml", many("["), many("]")),
            format!("'a'|regex_search('{}{}')", many("("), many(")")),
            format!("'{}{}'", many("["), many("]")),
            format!("names|json_query('{}@{}')", many("("), many(")")),
            format!("names|json_query('{}@')", many("!")),
        ] {
            check(&site, &format!("{{{{ {expression} }}}}"));
        }
        check(&site, &(many("{% if port %}") + &many("{% endif %}")));
        check(&site, &format!("{{% if blank %}}{}{{% endif %}}", many("{% elif blank %}")));
    }
}
