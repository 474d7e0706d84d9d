package auth

import "errors"

// SaveKey stores a provider's key in a keys file that only its owner can read.
func SaveKey(file, provider, key string) error {
	key, err := CleanKey(provider, key)
	if err != nil {
		return err
	}
	return updateKeys(file, func(keys map[string]string) { keys[provider] = key })
}

// CleanKey returns a pasted key as SaveKey would store it, or says why it would not.
func CleanKey(provider, key string) (string, error) {
	key, err := cleanKey(key, "the key for "+provider)
	if key == "" && err == nil {
		err = failure("the key for %s is empty; paste the whole key", provider)
	}
	return key, err
}

// RemoveKey deletes a provider's key from a keys file, and reports whether it was there.
func RemoveKey(file, provider string) (removed bool, err error) {
	keys, err := readKeys(file)
	if _, stored := keys[provider]; !stored {
		return false, err
	}
	err = updateKeys(file, func(keys map[string]string) { delete(keys, provider) })
	return err == nil, err
}

func readKeys(file string) (map[string]string, error) {
	keys, err := readByProvider[string](file)
	switch {
	case errors.Is(err, errMalformed):
		return nil, failure(`%s is not of the form {"provider": "key"}; fix it, or delete it and run "yoi-server login"`, file)
	case err != nil:
		return nil, failure("cannot read the stored keys: %w; check the file's permissions", err)
	}
	return keys, nil
}

func updateKeys(file string, change func(keys map[string]string)) error {
	file = resolve(file)
	held, err := lockFile(file, saveLockLimit)
	if err != nil {
		return err
	}
	defer held.Close()
	keys, err := readKeys(file)
	if err != nil {
		return err
	}
	change(keys)
	if err := writeJSON(file, keys); err != nil {
		return cannotSave(file, err)
	}
	return nil
}
