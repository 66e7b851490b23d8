# Tests that openshift-ansible 3.9 uses as filters, which Ansible 2.9 no longer allows.
from ansible.plugins.test.core import TestModule


class FilterModule:
    def filters(self):
        tests = TestModule().tests()
        return {name: tests[name] for name in ("success", "succeeded", "version_compare")}
