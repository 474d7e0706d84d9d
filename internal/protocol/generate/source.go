package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"strings"
)

// source is what reflection cannot tell. Its keys are "package.Type" and "package.Type.Field".
type source struct {
	docs      map[string]string
	constants map[string][]string
}

func readSource(dirs ...string) (*source, error) {
	s := &source{docs: map[string]string{}, constants: map[string][]string{}}
	for _, dir := range dirs {
		paths, err := filepath.Glob(filepath.Join(dir, "*.go"))
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			if strings.HasSuffix(path, "_test.go") {
				continue
			}
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
			if err != nil {
				return nil, err
			}
			for _, decl := range file.Decls {
				if decl, ok := decl.(*ast.GenDecl); ok {
					s.declare(file.Name.Name, decl)
				}
			}
		}
	}
	return s, nil
}

func (s *source) declare(pkg string, decl *ast.GenDecl) {
	for _, spec := range decl.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			key := pkg + "." + spec.Name.Name
			s.docs[key] = reword(decl.Doc, spec.Name.Name)
			if t, ok := spec.Type.(*ast.StructType); ok {
				for _, field := range t.Fields.List {
					for _, name := range field.Names {
						s.docs[key+"."+name.Name] = reword(field.Doc, name.Name)
					}
				}
			}
		case *ast.ValueSpec:
			if decl.Tok == token.CONST && spec.Type != nil {
				s.constant(pkg, spec)
			}
		}
	}
}

func (s *source) constant(pkg string, spec *ast.ValueSpec) {
	var key string
	switch t := spec.Type.(type) {
	case *ast.Ident:
		key = pkg + "." + t.Name
	case *ast.SelectorExpr:
		key = t.X.(*ast.Ident).Name + "." + t.Sel.Name
	}
	if value, ok := spec.Values[0].(*ast.BasicLit); ok && value.Kind == token.STRING {
		s.constants[key] = append(s.constants[key], strings.Trim(value.Value, `"`))
	}
}

// reword drops the Go name that a comment starts with: "MaxUSD is the cap" becomes "The cap". Paragraphs after
// the first are for readers of the Go.
func reword(comment *ast.CommentGroup, name string) string {
	first, _, _ := strings.Cut(comment.Text(), "\n\n")
	text := strings.Join(strings.Fields(first), " ")
	text = regexp.MustCompile(`^(An? )?`+name+` (is |are )?`).ReplaceAllString(text, "")
	if text == "" {
		return ""
	}
	return strings.ToUpper(text[:1]) + text[1:]
}
