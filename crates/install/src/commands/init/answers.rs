//! What `init` needs to know, from its options or from questions on a terminal.

use std::io::{self, IsTerminal as _};

use cluster::{Deployment, Finding, Release, variables::DnsName};
use strum::VariantNames as _;

use crate::cli::Init;

/// Every text in it is fit to stand in an inventory as it is.
pub(super) struct Answers {
    pub release: &'static Release,
    pub masters: Vec<String>,
    pub nodes: Vec<String>,
    pub lb: Option<String>,
    pub domain: Option<String>,
    pub user: Option<String>,
}

impl Answers {
    /// Asks for all that is not given, unless the masters are.
    pub fn new(given: Init, user: Option<String>) -> Result<Self, Box<Finding>> {
        let asker = Asker { asks: given.masters.is_empty() };
        if asker.asks && !io::stdin().is_terminal() {
            let finding = Finding::error("usage", "`init` has no terminal to ask on");
            return Err(finding.help("give at least --master HOST").into());
        }
        asker.all(given, user).map_err(|fault| Finding::error("usage", fault).into())
    }
}

struct Asker {
    asks: bool,
}

impl Asker {
    fn all(&self, given: Init, user: Option<String>) -> Result<Answers, String> {
        let types = Deployment::VARIANTS.join(", ");
        let question = format!("What to install: {types} [kubernetes]");
        let deployment = self.word(given.deployment, &question, |word| match word {
            Some(word) => word.parse().map_err(|_| format!("the type must be one of {types}")),
            None => Ok(Deployment::Kubernetes),
        })?;
        let known = Vec::from_iter(Release::of(deployment).rev().map(number)).join(", ");
        let release =
            self.word(given.release, &format!("Release: {known} [the first]"), |word| {
                let is_meant = |it: &&Release| word.as_ref().is_none_or(|word| *word == number(it));
                Release::of(deployment)
                    .rfind(is_meant)
                    .ok_or(format!("the release must be one of {known}"))
            })?;
        let masters =
            self.words(given.masters, "The masters: one, three or five names", |words| {
                let odd = Some(words).filter(|it| it.len() % 2 == 1);
                names(odd.ok_or("etcd needs an odd number of masters, such as one or three")?, &[])
            })?;
        let nodes = self.words(given.nodes, "The other nodes [none]", |it| names(it, &masters))?;
        let lb = match (masters.len(), given.lb) {
            (1, None) => None,
            (_, lb) => self.word(lb, "A host for the API's load balancer", |word| {
                let word = word.ok_or("several masters need a load balancer: give --lb HOST")?;
                Ok(names(vec![word], &[&masters[..], &nodes].concat())?.pop())
            })?,
        };
        let domain = self.word(given.domain, "The domain of applications [none]", |word| {
            Ok(names(Vec::from_iter(word), &[])?.pop())
        })?;
        let user = self.word(user, "The SSH user [as ssh chooses]", |word| {
            let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-@".contains(c);
            match word.iter().all(|it| !it.is_empty() && it.chars().all(is_plain)) {
                true => Ok(word),
                false => Err("a user's name has only letters, digits and . _ - @".into()),
            }
        })?;
        Ok(Answers { release, masters, nodes, lb, domain, user })
    }

    /// A wrong option is an error, and a wrong answer is asked for again.
    fn words<T>(
        &self,
        given: Vec<String>,
        question: &str,
        read: impl Fn(Vec<String>) -> Result<T, String>,
    ) -> Result<T, String> {
        if !self.asks || !given.is_empty() {
            return read(given);
        }
        loop {
            eprint!("{question}: ");
            let line = io::stdin().lines().next().and_then(Result::ok);
            let line = line.ok_or("a question got no answer, and nothing was written")?;
            let words = line.split([',', ' ', '\t']).filter(|it| !it.is_empty());
            match read(words.map(Into::into).collect()) {
                Err(fault) => eprintln!("{fault}"),
                answer => return answer,
            }
        }
    }

    fn word<T>(
        &self,
        given: Option<String>,
        question: &str,
        read: impl Fn(Option<String>) -> Result<T, String>,
    ) -> Result<T, String> {
        self.words(Vec::from_iter(given), question, |mut words| match words.len() {
            0 | 1 => read(words.pop()),
            _ => Err("give one word".into()),
        })
    }
}

pub(super) fn number(release: &Release) -> String {
    format!("{}.{}", release.minor.0, release.minor.1)
}

fn names(words: Vec<String>, taken: &[String]) -> Result<Vec<String>, String> {
    let mut names = Vec::new();
    for word in words {
        let DnsName(name) =
            DnsName::parse(&word).ok_or(format!("{word:?} is no DNS name or IPv4 address"))?;
        if taken.contains(&name) || names.contains(&name) {
            return Err(format!("{name} is named twice"));
        }
        names.push(name);
    }
    Ok(names)
}
