.PHONY: test-aws

test-aws: build venv ## Make, confirm and remove small resources in your own AWS account: ACCOUNT=123456789012 (costs money)
	PYTHONPATH=tests "$(VENV)/bin/python" -m aws.trial --account "$(ACCOUNT)" \
		$(if $(JOBS),--jobs $(JOBS)) $(if $(CLEAN),--clean "$(CLEAN)")
