//! Holding a quiet tree's figures against what its clients and tasks saw.

use stress_impls::adapter::Rule;
use stress_impls::group::{Figures, Handle};

use super::client::{Client, Connection, Request, Stage};
use crate::record::Violation;

/// What a group should say of itself and of its subtree.
#[derive(Default)]
struct Expected {
    own: Figures,
    below: Figures,
}

impl Expected {
    fn totals(&self) -> Figures {
        let mut totals = self.own;
        totals += self.below;
        totals
    }

    fn add_child(&mut self, child: &Self) {
        self.own.count(child.own.worst());
        self.below += child.totals();
    }
}

/// The first violation of each rule.
#[derive(Default)]
struct Audit(Vec<Violation>);

pub(super) fn audit(stage: &Stage<'_>, clients: Vec<Client>) -> Vec<Violation> {
    let (mut audit, mut service) = (Audit::default(), Expected::default());
    for Client { connections, rejected, missed, hit, .. } in &clients {
        audit.require(*missed == 0, Rule::Cancel, || {
            format!("a cancel returned without having reached {missed} of the groups below it")
        });
        audit.require(*hit == 0, Rule::Cancel, || {
            format!("cancelling one group also stopped {hit} beside or above it")
        });
        service.own.rejected += rejected;
        connections.iter().for_each(|one| service.add_child(&audit.connection(one)));
    }
    audit.group("the service", stage.service, &service);
    audit.0
}

impl Audit {
    fn require(&mut self, holds: bool, rule: Rule, message: impl FnOnce() -> String) {
        if !holds && self.0.iter().all(|known| known.rule != rule) {
            self.0.push(Violation::new(rule, message()));
        }
    }

    fn connection(&mut self, connection: &Connection) -> Expected {
        let mut expected = Expected::default();
        expected.own.rejected = connection.rejected;
        connection.requests.iter().for_each(|one| expected.add_child(&self.request(one)));
        self.group("a connection", &connection.group, &expected);
        expected
    }

    fn request(&mut self, request: &Request) -> Expected {
        let (account, shown) = (request.account.lock().unwrap(), request.group.figures());
        let (admitted, ran) = (request.admitted, account.figures.completed());
        self.require(account.left_behind + shown.active == 0, Rule::Cancel, || {
            "the wait for the service returned while a task was still running".into()
        });
        // A job that the queue lost is abandoned. That is the queue's fault, not the group's.
        let abandoned = admitted.saturating_sub(ran + shown.active);
        self.require(abandoned == 0 && ran <= admitted, Rule::ExactlyOnce, || {
            format!("the pool's queue accepted {admitted} tasks of a request, and {ran} ran")
        });
        let own = Figures { rejected: request.rejected, abandoned, ..account.figures };
        let expected = Expected { own, ..Expected::default() };
        self.group("a request", &request.group, &expected);
        expected
    }

    fn group(&mut self, name: &str, group: &Handle, expected: &Expected) {
        let own = ("figures", group.figures(), expected.own);
        // A group's totals are handed up when it ends, and it can refuse more tasks after that.
        let ended = |totals: Figures| Figures { rejected: 0, ..totals };
        let subtree = ("subtree totals", ended(group.totals()), ended(expected.totals()));
        for (what, shown, truth) in [own, subtree] {
            self.require(shown == truth, Rule::GroupFigures, || {
                format!("{name}'s {what} say {}, but its tasks say {}", words(shown), words(truth))
            });
        }
    }
}

fn words(figures: Figures) -> String {
    let Figures { active, succeeded, failed, cancelled, abandoned, rejected } = figures;
    let names = ["active", "succeeded", "failed", "cancelled", "abandoned", "rejected"];
    let counts = [active, succeeded, failed, cancelled, abandoned, rejected].into_iter().zip(names);
    let told: Vec<_> = counts
        .filter(|(count, _)| *count > 0)
        .map(|(count, name)| format!("{count} {name}"))
        .collect();
    if told.is_empty() { "nothing".into() } else { told.join(", ") }
}
