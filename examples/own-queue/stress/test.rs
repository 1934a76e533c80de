//! `stress check` as a test.

mod adapter;

#[test]
fn the_mailbox_is_sound() {
    stress_harness::assert_sound("mailbox", adapter::Mailboxes);
}
