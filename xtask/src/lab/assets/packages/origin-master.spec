%post -p <lua>
-- Like the real package, gives an unconfigured host a cluster of its own, with a CA, and says so.
os.execute([[
cd /etc/origin || exit
test -e master/master-config.yaml -o -e master/ca.crt && exit
openshift start master --write-config=$PWD/master
test -e node/node-config.yaml || oc adm create-node-config --node-dir=$PWD/node \
    --node=localhost --hostnames=localhost,127.0.0.1 --signer-serial=master/ca.serial.txt \
    --{certificate-authority,node-client-certificate-authority,signer-cert}=master/ca.crt \
    --signer-key=master/ca.key
echo '# Written by the package' >.config_managed
]])
