#!/usr/bin/python
# WANT_JSON
# In place of Ansible's module, which fails on a host without SELinux.
print('{"changed": false}')
