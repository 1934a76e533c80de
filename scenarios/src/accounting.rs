//! The oracle for a service's counts.

use stress_impls::adapter::Rule;
use stress_impls::service::Counts;

use crate::record::Violation;

/// How the `counts` of a service that has shut down fail to add up to `submitted`, if they do.
pub(crate) fn unbalanced(submitted: u64, counts: &Counts) -> Option<Violation> {
    let Counts { accepted, processed, cancelled, failed, dropped, .. } = *counts;
    let settled = counts.settled();
    (accepted != submitted || accepted != settled).then(|| {
        let message = format!(
            "{submitted} submits succeeded and the service counts {accepted} accepted, of which \
             {settled} have an outcome: {processed} processed, {cancelled} cancelled, {failed} \
             failed and {dropped} dropped"
        );
        Violation::new(Rule::Accounting, message)
    })
}
