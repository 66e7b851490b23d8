//! Each limit refuses what is beyond it, and takes what is within.

use jinja::{MAX_TEMPLATE_TOKENS, MAX_VALUE_DEPTH, MAX_VARIABLE_DEPTH};

use crate::Site;

/// `length` variables. Each is `link` with the next one's name for `@`, down to `last`.
fn chain(length: usize, link: &str, last: &str) -> Site {
    let links =
        (1..length).map(|n| format!("v{n}={}\n", link.replace('@', &format!("v{}", n + 1))));
    Site::with_vars(&format!("{}v{length}={last}", String::from_iter(links)))
}

#[test]
fn variable_depth() {
    assert_eq!(chain(MAX_VARIABLE_DEPTH, "{{ @ }}", "end").var("v1").unwrap().value, "end");
    let error = chain(MAX_VARIABLE_DEPTH + 1, "{{ @ }}", "end").var("v1").unwrap_err();
    assert_eq!(error.message, "its variables use one another more than 64 deep");
}

#[test]
fn value_depth() {
    let nest = |depth| format!("{{% set a = 1 %}}{}ok", "{% set a = [a] %}".repeat(depth));
    assert_eq!(Site::example().value(&nest(MAX_VALUE_DEPTH)), "ok");
    let message = Site::example().refusal(&nest(MAX_VALUE_DEPTH + 1));
    assert_eq!(message, "it nests values more than 128 deep");
}

#[test]
fn tokens() {
    let sum = |terms| format!("{{{{ 0{} }}}}", "+1".repeat(terms));
    let site = Site::example();
    assert_eq!(site.value(&sum(500)), "500");
    assert_eq!(site.refusal(&sum(MAX_TEMPLATE_TOKENS / 2)), "it has more than 4096 tokens");
}

#[test]
fn size() {
    let too_large = "it makes a value larger than 16 MiB";
    assert_eq!(chain(40, "{{ @ }}{{ @ }}", "x").var("v1").unwrap_err().message, too_large);
    let site = Site::example();
    assert_eq!(site.value("{{ (domain * 100000) | length }}"), "1100000");
    assert_eq!(site.refusal("{{ domain * 2000000 }}"), too_large);
    assert_eq!(site.refusal("{{ '{:99999999999}'.format(1) }}"), too_large);
}

#[test]
fn work() {
    let site = Site::example();
    for template in [
        "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}",
        "{{ '%999999999d' % port }}",
        "{{ domain | indent(99999999999, true) }}",
    ] {
        assert_eq!(site.refusal(template), "it takes more than 5000000 steps", "{template}");
    }
}

#[test]
fn a_variable_that_is_used_twice_is_worked_out_once() {
    assert_eq!(chain(60, "{{ @ and @ }}", "x").var("v1").unwrap().value, "x");
}

#[test]
fn backtracking() {
    let message = Site::example().refusal(r"{{ ('a' * 60) | regex_search('^(a|aa)+\1b') }}");
    assert_eq!(message, "a regular expression backtracks too much");
}

/// The error of the first host that is refused for the work of all, of many that render `template`.
fn work_of_all_hosts(template: &str) -> String {
    let site = Site::parse(&format!("h[1:5000]\n[all:vars]\nv={template}"));
    let results = site.inventory.hosts().iter().map(|host| site.var_of(&host.name, "v"));
    let error = results.filter_map(Result::err).find(|_| site.renderer.is_spent());
    error.expect(template).to_string()
}

#[test]
fn work_adds_up_over_hosts() {
    for template in [
        "{{ (inventory_hostname * 1000000) | length }}",
        // Worked out once, and copied for each host.
        "{{ 'x' * 10000000 }}",
        // Refused for each host, but not for nothing.
        "{{ inventory_hostname * 10000000 }}",
    ] {
        assert_eq!(
            work_of_all_hosts(template),
            "hosts:3: the templates of all hosts together take more than 12000000 steps"
        );
    }
}

#[test]
fn backtracking_counts_as_work() {
    let site = Site::example();
    let search = r"('a' * 15) | regex_search('^(a|aa)+\1b')";
    assert_eq!(site.value(&format!("{{{{ {search} }}}}")), "");
    let repeated = format!("{{% for a in range(9999) %}}{{{{ {search} }}}}{{% endfor %}}");
    assert_eq!(site.refusal(&repeated), "it takes more than 5000000 steps");
}

#[test]
fn text_is_measured_before_it_is_parsed() {
    for template in ["[{{ '0,' * 4000000 }}]", "{{ ('[' ~ '0,' * 4000000 ~ '0]') | from_json }}"] {
        assert_eq!(Site::example().refusal(template), "it makes a value larger than 16 MiB");
    }
}
