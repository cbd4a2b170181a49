# Runs as root inside the VM. The product only ever runs as "tester", in a real login.
ln -s /opt/bin/node /usr/local/bin/node
ln -s /opt/tundra/bin/tundra.js /usr/local/bin/tundra
# The user's systemd stops as soon as their last login has ended, and not ten seconds later.
echo UserStopDelaySec=0 >>/etc/systemd/logind.conf
systemctl restart systemd-logind

export NO_COLOR=1
pattern=$(cat /opt/pattern)
set -- node --test-reporter=spec "--test-name-pattern=${pattern:-.}"
code=0
"$@" /opt/tests/logins.mjs || code=1
systemd-run --quiet --wait --pipe --uid=tester -p PAMName=login -E NO_COLOR --working-directory=/home/tester \
  "$@" /opt/tests/sessions.mjs </dev/null || code=1
echo "the tests ended with $code"
# Gives the serial port time to send that line.
sleep 1
