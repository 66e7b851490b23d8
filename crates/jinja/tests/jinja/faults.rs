//! What an error says, and where it points.

use crate::Site;

#[test]
fn an_error_names_its_cause_at_the_variable_at_fault() {
    for (template, cause) in [
        ("{{ nowhere }}", "nowhere is undefined"),
        ("{{ nowhere.a | upper }}", "nowhere is undefined"),
        ("{{ groups.etcd[0] }}", "the key etcd is undefined"),
        ("{{ hostvars.one.ip }}", "ip is undefined for one"),
        ("{{ 1 | to_uuid }}", "the filter to_uuid is unknown"),
        ("{{ 'x' | password_hash('md5') }}", "the scheme md5 is not supported"),
        ("{{ [] | json_query('a b') }}", "its query is malformed at character 3"),
        ("{{ [] | json_query(\"[?a>'1']\") }}", "a query with < or > on text"),
        ("{{ [1] | json_query('[::2147483647]') }}", "the filter json_query cannot take"),
        (
            "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}",
            "its macros call one another too deeply",
        ),
        ("{% set n = namespace() %}{% set n.a = n %}", "a namespace inside another value"),
        ("{{ lookup('pipe', 'echo no route >&2; false') }}", "lookup pipe failed: no route"),
        ("{{ lookup('password', '/dev/null') }}", "would change the password in every run"),
        ("{{ [1] | map('nonesuch') }}", "the filter nonesuch is unknown"),
        ("{{ 1 is nonesuch }}", "the test nonesuch is unknown"),
        ("{{ [].append(1) }}", "the method append is unknown"),
        ("{{ now() }}", "the function now is unknown"),
        ("{{ lookup('dig', 'a.test') }}", "the lookup dig is not supported"),
        ("{{ 'x' | from_json }}", "the filter from_json cannot take"),
        ("{{ '::1' | ipaddr('6to4') }}", "the ipaddr query 6to4 is unknown"),
        ("{{ a b }}", "malformed: unexpected identifier"),
        ("{% include 'x' %}", "malformed"),
        ("{{ inner }}", "loop inner -> inner"),
    ] {
        let site = Site::with_vars(&format!("outer=a{{{{ inner }}}}\ninner={template}"));
        let error = site.var("outer").unwrap_err();
        assert!(error.message.contains(cause), "{template}: {error}");
        assert_eq!(error.location.to_string(), "hosts:4", "{template}");
    }
}

#[test]
fn a_loop_is_spelled_out_and_default_does_not_hide_it() {
    let site = Site::with_vars("a={{ b | default(1) }}\nb={{ hostvars.one.a }}");
    assert_eq!(site.var("a").unwrap_err().message, "it runs into the loop a -> b -> a");
}

#[test]
fn a_faulty_variable_that_is_not_used_is_no_error() {
    let site = Site::with_vars("a={{ 'x' if true else b }}\nb={{ 1 | nonesuch }}");
    assert_eq!(site.var("a").unwrap().value, "x");
}

#[test]
fn playbook_dir_points_to_inventory_dir() {
    let error = Site::example().render("{{ playbook_dir }}/a.crt").unwrap_err();
    assert!(error.help.unwrap().contains("use inventory_dir"));
}

#[test]
fn no_error_shows_a_value() {
    let site = Site::with_vars("secret=hunter2(");
    for expression in [
        "secret + 1",
        "secret | from_json",
        "('[' ~ secret) | from_yaml",
        "secret | b64decode",
        "secret | round",
        "secret | regex_replace(secret)",
        "secret.nonesuch()",
        "groups[secret]",
        "hostvars.one[secret]",
        "[1] | map(secret)",
        "[1] | select(secret)",
        "[1].index(secret)",
        "'::1' | ipaddr(secret)",
        "1 is version(1, secret)",
        "'%d' % secret",
        "('{' ~ secret ~ '}').format()",
        "nowhere | mandatory(secret)",
        "lookup(secret)",
        "lookup('file', secret)",
        "lookup('vars', secret)",
        "lookup('pipe', secret)",
        "lookup('template', secret)",
        "lookup('ini', 'a file=' ~ secret)",
        "lookup('password', 'a ' ~ secret ~ '=1')",
        "secret | hash(secret)",
        "secret | password_hash(secret)",
        "secret | password_hash('bcrypt', secret)",
        "[] | json_query(secret)",
    ] {
        let error = site.render(format!("{{{{ {expression} }}}}")).expect_err(expression);
        assert!(!format!("{error:?}").contains("hunter"), "{expression}: {error}");
    }
}

#[test]
fn a_costly_hash_or_query_is_refused_before_it_begins() {
    for costly in
        ["'x' | password_hash('bcrypt', rounds=31)", "[1] | json_query('[@,@]|' * 60 ~ '@')"]
    {
        let refusal = Site::example().refusal(&format!("{{{{ {costly} }}}}"));
        assert_eq!(refusal, "it takes more than 5000000 steps");
    }
}
