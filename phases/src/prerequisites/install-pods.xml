<?xml version="1.0" encoding="utf-8"?>
<!-- Written by install. firewalld before 0.9 does not read this, and does not need it. -->
<policy target="ACCEPT">
  <description>Lets other nodes reach this node's pods, whose range is in the trusted zone.</description>
  <ingress-zone name="ANY"/>
  <egress-zone name="trusted"/>
</policy>
