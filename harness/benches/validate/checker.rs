use super::Evidence;

pub fn measure() -> Vec<Evidence> {
    Vec::new()
}
