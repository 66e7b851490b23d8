# shellcheck shell=bash
# The kubelet asks systemd once whether slices can be delegated. If its test slice is still being
# stopped, it takes the error for a yes, and can start no pod until it is restarted.
errors="type='error',sender='org.freedesktop.systemd1'"
race="libcontainer_$$_systemd_test_default\.slice (was )?already"
if grep -Eq "$race" < <(busctl monitor --match "$errors" 2>/dev/null); then
    echo "The kubelet has misjudged systemd, and is restarted."
    kill $$
fi &

